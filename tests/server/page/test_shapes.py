"""Models with curves, pooled levels, special values or many inputs."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import enter, expect_accessible, expect_chance, field
from tests.support import draw_outcomes


def waves(count=2500):
    """The weakest input comes first, and most countries are rare."""
    random = np.random.default_rng(1)
    noise, wave, score = random.uniform(0, 10, (3, count)).round(1)
    admitted = draw_outcomes(random, 3 * np.sin(wave) + 0.3 * (score - 5))
    country = [chr(ord("A") + min(rank, 25)) + "land" for rank in random.geometric(0.3, count)]
    columns = zip(noise, wave, score, country, admitted, strict=True)
    return [["noise", "wave", "score", "country", "admit"], *columns]


def test_a_flexible_model_with_pooled_levels(page, slot):
    model = slot.train(waves(), flexible=True)
    page.goto(slot.url)
    expect(page.get_by_label("Across")).to_have_value("wave")
    expect(page.get_by_label("Up", exact=True)).to_have_value("score")
    expect(page.locator("#chart .contour.main").nth(2)).to_be_attached()
    assert page.locator("#chart .tag", has_text="50%").count() >= 3

    field(page, "country").select_option(label="Anything else")
    row = {"noise": 1, "wave": 3, "score": 6}
    enter(page, row)
    expect_chance(page, model.predict(row | {"country": "Atlantis"}).probability)
    expect(page.locator("#interval")).to_contain_text("Plausibly")
    expect_accessible(page)


def test_a_special_value_is_no_point_on_the_scale(page, slot):
    header, *rows = waves()
    rows = [[wave, score if n % 12 else -99, y] for n, (_, wave, score, _, y) in enumerate(rows)]
    model = slot.train([["wave", "score", header[-1]], *rows])
    page.goto(slot.url)
    expect(page.locator("#chart .you")).to_be_visible()
    expect(field(page, "score, slider")).to_have_attribute("min", "0")
    row = {"wave": 3, "score": -99}
    enter(page, row)
    expect_chance(page, model.predict(row).probability)
    expect(field(page, "score")).to_have_accessible_description("Special value: -99.")
    expect(page.locator("#interval")).to_contain_text("Plausibly")
    expect(page.locator("#chart .you")).to_have_count(0)


@pytest.mark.parametrize("seed", range(4))
def test_the_suggested_goal_can_be_reached(slot, changing_server, seed):
    random = np.random.default_rng(seed)
    numbers = random.uniform(-1, 1, (1500, 15)).round(2)
    admitted = draw_outcomes(random, (1 + seed) * numbers[:, -1] - 2.5)
    rows = [[*row, outcome] for row, outcome in zip(numbers, admitted, strict=True)]
    slot.train([[*"abcdefghijklmno", "admit"], *rows])
    description = changing_server.get(f"/models/{slot.name}").json()
    inputs = {item["name"]: item["typical"] for item in description["inputs"]}
    question = {"inputs": inputs, "threshold": description["reachable_goal"]}
    answer = changing_server.post(f"/models/{slot.name}/explain", json=question).json()
    assert not answer["reached"]
    assert answer["needed"]["o"] is not None
