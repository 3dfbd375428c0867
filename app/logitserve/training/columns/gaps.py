"""Which gaps get a term, and which cost their rows."""

from logitserve.errors import listed, quoted
from logitserve.model.numerics import Flags
from logitserve.tables.column import Column, lines_of
from logitserve.tables.weighting import Population
from logitserve.training.columns.features import Feature
from logitserve.training.options import TrainOptions

GAPS_FOR_A_TERM = 10


def choose_rows(
    features: list[Feature], population: Population, options: TrainOptions
) -> tuple[Flags, dict[str, int]]:
    outcome = population.outcome
    used, left_out = outcome.known.copy(), dict(outcome.left_out)
    known = population.people(used)
    for column in (feature.column for feature in features if feature.column.gap_count()):
        gaps = column.gaps() & outcome.known
        count = population.people(gaps)
        # In a column of ticks, the blanks are the other answer, however few.
        gets_term = count >= GAPS_FOR_A_TERM or len(column.distinct) == 1
        keeps_rows = count == known or (options.missing == "indicator" and gets_term)
        if not keeps_rows and len(lost := (gaps & used).nonzero()[0]):
            where = gap_words(column, gaps) + lines_of(column, lost)
            left_out[f"a gap in {quoted(column.name)} ({where})"] = len(lost)
            used[lost] = False
    return used, left_out


def gap_words(column: Column, gaps: Flags) -> str:
    """In a text column, "NA" may be a region, so say what was taken for a gap."""
    if not column.is_text:
        return ""
    words = set(column.cells.filter(gaps).drop_nulls().unique().str.strip_chars()) - {""}
    return f"{listed(sorted(words))} counts as a gap; " if words else ""
