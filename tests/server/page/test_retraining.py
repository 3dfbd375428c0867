"""A model that is replaced or removed while the page is open."""

from playwright.sync_api import expect

from tests.server.page.browsing import (
    enter,
    expect_accessible,
    expect_chance,
    expect_no_chance,
    field,
    hold,
    remark,
    until,
)
from tests.support import applicants

ENTERED = "#gpa=3&sat=1200&region=North"


def open_college(page, slot):
    model = slot.train(applicants())
    page.goto(slot.url + ENTERED)
    expect_chance(page, model.predict({"gpa": 3, "sat": 1200, "region": "North"}).probability)


def test_a_lost_level_and_new_inputs_are_asked_for(page, slot):
    open_college(page, slot)
    header, *rows = applicants()
    rows = [[n % 7, n % 5 or "", *row] for n, row in enumerate(rows) if row[2] != "North"]
    model = slot.train([["essay", "clubs", *header], *rows], target="admit")
    enter(page, {"gpa": 3.2})
    expect(page.locator("#notes")).to_contain_text("The model has changed")
    expect(remark(page, "region")).to_contain_text("Choose again")
    expect(remark(page, "essay")).to_have_text("Enter a number.")
    expect(remark(page, "clubs")).to_contain_text("or tick “not given”")
    expect(field(page, "gpa")).to_be_focused()
    expect_no_chance(page)
    expect_accessible(page)
    field(page, "region").select_option("East")
    field(page, "clubs not given").check()
    enter(page, {"essay": 2})
    row = {"essay": 2, "gpa": 3.2, "sat": 1200, "region": "East"}
    expect_chance(page, model.predict(row).probability)


def test_an_input_that_changes_type_keeps_its_entry_where_valid(page, slot):
    open_college(page, slot)
    header, *rows = applicants()
    numbers = {"East": 1, "North": 2, "Süd": 3}
    rows = [[round(float(gpa)), sat, numbers[region], y] for gpa, sat, region, y in rows]
    model = slot.train([header, *rows], categorical=["gpa"])
    enter(page, {"sat": 1300})
    expect(page.locator("#notes")).to_contain_text("The model has changed")
    expect(remark(page, "region")).to_have_text("That is not a number.")
    expect_no_chance(page)
    enter(page, {"region": 2})
    expect_chance(page, model.predict({"gpa": "3", "sat": 1300, "region": 2}).probability)


def test_a_retrain_during_a_drag_never_mixes_versions(page, slot):
    header, *rows = applicants()
    slot.train([header, *rows])
    page.goto(slot.url + ENTERED)
    expect(page.locator("#chart .tag").first).to_have_text("50%")
    slider = field(page, "gpa, slider").bounding_box()

    def drag_to(share):
        page.mouse.move(slider["x"] + share * slider["width"], slider["y"] + slider["height"] / 2)

    estimates, descriptions = hold(page, "**/explain"), hold(page, f"**/models/{slot.name}")
    drag_to(0.9)
    page.mouse.down()
    until(page, lambda: estimates)
    opposite = [[*row[:-1], 1 - int(row[-1])] for row in rows]
    model = slot.train([[*header[:-1], "decline"], *opposite], threshold=0.3)
    estimates.pop().continue_()
    until(page, lambda: descriptions)
    # The new model has answered, and the page does not yet have its description.
    expect(page.locator("#chance")).to_have_text("…")
    expect(page.locator("#outcome")).to_contain_text("admit")

    page.unroute("**/explain")
    boundaries = hold(page, "**/boundary")
    descriptions.pop().continue_()
    expect(page.locator("#outcome")).to_contain_text("decline")
    assert page.locator("#chart .contour").count() == 0
    until(page, lambda: boundaries)
    page.unroute_all()
    drag_to(0.4)
    page.mouse.up()
    gpa = float(field(page, "gpa").input_value())
    assert 2.8 < gpa < 3
    expect_chance(page, model.predict({"gpa": gpa, "sat": 1200, "region": "North"}).probability)
    expect(page.locator("#chart .tag").first).to_have_text("30%")


def test_a_link_made_before_a_retrain_says_so(page, slot):
    slot.train()
    page.goto(slot.url)
    enter(page, {"exam1": 45, "exam2": 85})
    slot.train(threshold=0.7)
    page.reload()
    expect_chance(page, "78%")
    expect(page.locator("#notes")).to_contain_text("The model has changed")


def test_a_removed_model_leaves_a_plain_message_until_it_returns(page, slot):
    model = slot.train()
    page.goto(f"{slot.url}#exam1=45&exam2=80")
    expect(page.locator("#chart .contour").first).to_be_attached()
    slot.remove()
    enter(page, {"exam2": 85})
    for _ in range(2):
        expect(page.locator("#trouble-text")).to_have_text(
            "This calculator is not available at the moment."
        )
        expect(page.locator("#calculator")).to_be_hidden()
        page.reload()
    expect_accessible(page)
    assert slot.train().version == model.version
    expect_chance(page, "78%")
