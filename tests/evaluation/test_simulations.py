"""The ranges and verdicts do what they claim, when the model is of the right form."""

import numpy as np
import pytest

import logitserve
from tests.evaluation.cohorts import draw

RUNS = 400


@pytest.mark.parametrize(
    ("intercept", "groups"), [(-1.0, 6), (-3.7, 100)], ids=["common", "rare in small groups"]
)
def test_chance_alone_raises_an_alarm_once_in_twenty(intercept, groups):
    random, runs = np.random.default_rng(1), []
    for _ in range(RUNS):
        model = logitserve.train(draw(random, 400, intercept), target="y")
        cohort = draw(random, 3000, intercept).with_columns(
            team=random.integers(0, groups, 3000), side=random.integers(0, 2, 3000)
        )
        found = logitserve.evaluate(cohort, model, by=["team", "side"])
        verdicts = {group.verdict for each in found.all_groups for group in each.shown}
        covered = found.totals.lower <= cohort["y"].sum() <= found.totals.upper
        runs.append((covered, verdicts != {"as_expected"}, bool(found.shifted_inputs)))
    covered, flagged, shifted = np.mean(runs, axis=0)
    assert 0.93 <= covered <= 0.97
    assert 0.025 <= flagged <= 0.075
    assert shifted <= 0.05


def test_the_offers_fill_the_seats_within_their_range():
    """The ranks tie widely, so that the lot matters."""
    random, covered, filled = np.random.default_rng(2), [], []
    for _ in range(RUNS // 2):
        model = logitserve.train(draw(random, 400), target="y")
        cohort = draw(random, 1000).with_columns(tier=random.integers(0, 3, 1000))
        plan = model.forecast(cohort, seats=150, rank="tier").seats
        came = cohort.sort("tier", descending=True, maintain_order=True)["y"][: plan.offers].sum()
        covered.append(plan.lower <= came <= plan.upper)
        filled.append(came)
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(filled) == pytest.approx(150, abs=3)
