"""The tables of a forecast."""

from logitserve.errors import counted, quoted
from logitserve.evaluation.outlook import GroupForecasts, Outlook
from logitserve.evaluation.seats import Seats
from logitserve.model.fitted import FittedModel
from logitserve.model.text import number_text
from logitserve.report.cohort_sections import expectation, people_account, size_heading, span
from logitserve.report.sections import Section
from logitserve.report.words import class_names


def overview(outlook: Outlook, model: FittedModel) -> Section:
    without = f", not counting the {outlook.unscored:,} unscored" * bool(outlook.unscored)
    rows = [
        ["Model", f"{outlook.model}, version {outlook.version}"],
        ["File", outlook.file],
        *people_account(outlook.rows_read, outlook.rows_left_out, outlook.rows, outlook.weighting),
        ["Positive", class_names(model.artifact.target)[1]],
        ["Expected", expectation(outlook) + without],
    ]
    note = (
        "The range allows for chance, and for the error in the model's own coefficients. It holds "
        "if this cohort behaves as the training one did."
    )
    return Section("Forecast", [], rows, note)


def offers(plan: Seats, seats: int, rank: str | None) -> Section:
    order = "probability" if rank is None else quoted(rank)
    cutoff = f"{plan.cutoff:.6g}" if rank is None else number_text(plan.cutoff)
    short = ", which does NOT fill the seats" * (round(plan.expected, 6) < seats)
    rows = [
        ["Offers", f"{plan.offers:,}, from the highest {order} down"],
        ["Cut-off", cutoff],
        ["Expected", expectation(plan) + short],
    ]
    note = "Each probability is taken as the chance that an offer fills a seat."
    return Section(f"Offers for {counted(seats, 'seat')}", [], rows, note)


def groups(found: GroupForecasts, outlook: Outlook) -> Section:
    rows = [
        [x.group, f"{x.rows:,}", f"{x.unscored:,}", *figures]
        for x in found.shown
        for figures in [(f"{x.expected:,.1f}", span(x)) if x.rows else ("-", "-")]
    ]
    header = ["group", size_heading(outlook.weighting), "unscored", "expected", "95% range"]
    note = "These are of the whole table, not only of those with an offer." * bool(outlook.seats)
    return Section(f"Groups by {found.by}", header, rows, note)
