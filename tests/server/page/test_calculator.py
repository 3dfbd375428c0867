"""What the calculator shows, in headless Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import (
    FIRST,
    PHONE,
    SECOND,
    enter,
    enter_scores,
    expect_accessible,
    expect_chance,
    field,
    remark,
)
from tests.support import SCRIPT, applicants, draw_outcomes


def selective(count=2000):
    """Few get in, and no one number brings a typical applicant to an even chance."""
    random = np.random.default_rng(3)
    years, gpa = random.integers(1, 10, count), random.uniform(2.6, 3.8, count).round(2)
    gmat = random.integers(57, 79, count) * 10
    admitted = draw_outcomes(random, -2.6 + 2 * (gpa - 3.2) + (gmat - 670) / 60)
    return [["years", "gpa", "gmat", "admit"], *zip(years, gpa, gmat, admitted, strict=True)]


def test_45_and_85(page, server):
    policy = page.goto(server.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    expect(page.locator("#effects-note")).to_contain_text("Change one")
    enter_scores(page, 45, 85)
    expect_chance(page, "78%")
    expect(page.locator("#effects-note")).to_contain_text("In percentage points")
    expect(page.locator("#interval")).to_contain_text("from 46% to 93%")
    expect(page.locator("#needed")).to_contain_text("First exam up to 49.7")
    expect(page.locator("#effects")).to_contain_text("+68")
    expect(page.locator("#chart .tag")).to_have_text(["50%", "10%", "90%", "You"])
    page.get_by_label("Across").select_option(SECOND)
    expect(page.locator("#chart-note")).to_contain_text("Second exam and First exam")


def test_it_never_sounds_certain(page, server):
    page.goto(server.url)
    for score, words in ((0, "under 1%"), (100, "over 99%")):
        enter_scores(page, score, score)
        expect_chance(page, words)
        text = page.locator("body").inner_text()
        assert not re.search(r"(?i)reject|\b(0|100)%", text)
        assert "past decisions" in text


def test_a_category_model_by_keyboard(page, server, models):
    page.goto(server.url)
    page.get_by_label("Model").select_option("college")
    enter(page, {"gpa": 3})
    for key in ("Tab", "Space", "Tab", "Tab", "Tab", "N"):  # tick "not given", then choose North
        page.keyboard.press(key)
    expect(field(page, "sat")).to_be_empty()
    expect_chance(page, models["college"].predict({"gpa": 3, "region": "North"}).probability)


def test_names_stay_text(page, server):
    page.goto(f"{server.url}/?model=odd+name")
    expect(page.locator("#chart")).to_contain_text(SCRIPT)
    expect(page.locator("#fields .name")).to_have_text([SCRIPT, "$x_1$", "__proto__"])
    page.get_by_label("__proto__").select_option("<b>x</b>")
    page.reload()
    expect(page.get_by_label("__proto__")).to_have_value("<b>x</b>")
    expect(page.locator("#chance")).to_contain_text("%")
    assert page.locator("body script, body b").count() == 0


def test_wording_is_shown_as_text_and_its_colour_can_be_read(page, slot):
    model = slot.train(applicants())
    slot.word(f"""
        title = "{SCRIPT}"
        intro = "<b>Three</b> years."
        outcome = "an <b>offer</b>"
        accent = "#fc0"
        goal = 0.85
        inputs.gpa = {{ label = "<b>Grades</b>", help = "<b>Unweighted</b>" }}
        inputs.region.levels = {{ North = "<b>Up north</b>" }}
    """)
    page.goto(slot.url)
    enter(page, {"<b>Grades</b>": 3, "sat": 1200})
    field(page, "region").select_option(label="<b>Up north</b>")
    expect_chance(page, model.predict({"gpa": 3, "sat": 1200, "region": "North"}).probability)
    expect(page).to_have_title(SCRIPT)
    expect(page.locator("header")).to_contain_text(f"{SCRIPT} <b>Three</b> years.")
    expect(page.locator("#outcome")).to_have_text("Estimated chance of an <b>offer</b>")
    expect(field(page, "<b>Grades</b>")).to_have_accessible_description("<b>Unweighted</b>")
    expect(page.locator("#goal")).to_have_value("85")
    expect(page.locator("#needed")).to_contain_text("<b>Grades</b> up to")
    assert "gpa" not in page.locator("body").inner_text()
    assert page.locator("body script, body b").count() == 0
    expect_accessible(page)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#chance")).to_have_css("color", "rgb(255, 204, 0)")


def test_it_opens_with_a_goal_in_reach_and_says_which_ranges_it_searched(page, slot):
    slot.train(selective())
    page.goto(slot.url)
    expect(page.locator("#needed")).to_contain_text("gmat up to")
    assert int(page.locator("#goal").input_value()) < 50
    page.locator("#goal").fill("50")
    expect(page.locator("#goal-note")).to_contain_text("within these ranges")
    expect(page.locator("#needed li")).to_have_text(
        ["years from 1 to 9", "gpa from 2.6 to 3.8", "gmat from 570 to 780"]
    )


@pytest.mark.parametrize("model", ["admissions", "college", "wells", "hump", "levels", "odd name"])
def test_axe_finds_nothing_and_nothing_overflows(page, server, model):
    page.goto(f"{server.url}/?model={model}")
    expect(page.locator("#chance")).to_contain_text("%")
    if model != "levels":
        expect(page.locator("#chart .contour").first).to_be_attached()
    expect_accessible(page)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    expect_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_on_a_phone_controls_are_large_and_keep_their_place(page, server):
    page.set_viewport_size(PHONE)
    page.goto(f"{server.url}/?model=college")

    def boxes(selector):
        return (
            page.locator(selector)
            .locator("visible=true")
            .evaluate_all("""(all) => all.map(
            (x) => x.getBoundingClientRect()).map((box) => [box.top + scrollY, box.height])""")
        )

    expect(page.locator("#chance")).to_contain_text("%")
    controls = "#inputs input, #inputs select, #goal"
    at_first = boxes(controls)
    assert min(height for _, height in boxes("input, select, button, a")) >= 44
    field(page, "region").select_option("North")
    for label, text, words in (
        ("sat", "", "not given"),
        ("gpa", "0", "Past cases lay"),
        ("gpa", "45", "between 0 and 4"),
        ("sat", "4o", "not a number"),
        ("sat", "1,200", "Read as 1200"),
    ):
        enter(page, {label: text})
        expect(remark(page, label)).to_contain_text(words)
        assert boxes(controls) == at_first
    page.route("**/explain", lambda route: route.abort())
    enter(page, {"gpa": 3})
    expect(page.locator("#retry")).to_be_visible()
    assert boxes(controls) == at_first
    assert boxes("#retry")[0][1] >= 44


def test_errors_and_warnings_stand_beside_their_field(page, server):
    page.goto(server.url)
    enter_scores(page, 450, "")
    expect(field(page, FIRST)).to_have_accessible_description(re.compile("between 0 and 100"))
    expect(field(page, SECOND)).to_have_accessible_description(re.compile("Enter a number"))
    expect_chance(page, "\N{EN DASH}")
    expect(page.locator("#interval")).to_have_text("Check First exam and Second exam.")
    expect_accessible(page)
    enter_scores(page, 5, 85)
    expect(remark(page, FIRST)).to_contain_text("Past cases lay within")
    expect(page.locator("#interval")).to_contain_text("rough guess")
    expect(page.locator('[aria-invalid="true"]')).to_have_count(0)
