"""What is typed: how it is read, and how the address keeps it."""

import random

from playwright.sync_api import expect

from tests.server.page.browsing import (
    FIRST,
    SECOND,
    enter,
    enter_scores,
    expect_chance,
    expect_no_chance,
    field,
    remark,
    until,
)
from tests.support import applicants


def test_starting_values_are_marked_as_an_example(page, server):
    page.goto(server.url)
    expect(page.locator("#notes")).to_have_text("This is an example.")
    enter(page, {FIRST: 45})
    page.reload()
    expect(page.locator("#example-note")).to_be_visible()
    expect(field(page, FIRST)).to_have_css("font-style", "normal")
    expect(field(page, SECOND)).to_have_css("font-style", "italic")
    enter(page, {SECOND: 85})
    expect_chance(page, "78%")
    assert "example" not in page.locator("main").inner_text()


def test_the_address_keeps_the_entries_and_no_server_sees_them(page, server):
    def expect_the_same(tab):
        expect_chance(tab, "78%")
        expect(field(tab, FIRST)).to_have_value("45")
        expect(field(tab, SECOND)).to_have_value("85")
        expect(tab.locator("#goal")).to_have_value("80")
        expect(tab.get_by_label("Across")).to_have_value("exam2")
        expect(tab.locator("#notes")).to_be_empty()

    sent = []
    page.context.on("request", lambda r: sent.append(r.url + r.headers.get("referer", "")))
    page.goto(server.url)
    enter_scores(page, 45, 85)
    page.locator("#goal").fill("80")
    page.get_by_label("Across").select_option(SECOND)
    page.reload()
    expect_the_same(page)
    page.goto(f"{server.url}/health")
    page.go_back()
    expect_the_same(page)
    page.get_by_label("Model").select_option("college")
    expect(field(page, "gpa")).to_be_visible()
    page.go_back()
    expect_the_same(page)
    elsewhere = page.context.new_page()
    elsewhere.goto(page.url)
    expect_the_same(elsewhere)
    assert not [address for address in sent if "exam1" in address]


def test_a_long_drag_ends_in_the_address(page, server):
    page.goto(server.url)
    field(page, f"{FIRST}, slider").evaluate("""(slider) => {
        for (let tenths = 0; tenths <= 450; tenths += 2) {
            slider.value = tenths / 10;
            slider.dispatchEvent(new Event("input"));
        }
    }""")
    until(page, lambda: "#exam1=45&" in page.url)


def test_a_decimal_comma_a_typo_and_the_wheel(page, server, models):
    page.goto(server.url)
    enter_scores(page, "", 100)
    field(page, FIRST).press_sequentially("27,5")
    expect_chance(page, models["admissions"].predict({"exam1": 27.5, "exam2": 100}).probability)
    field(page, FIRST).hover()
    page.mouse.wheel(0, 120)
    until(page, lambda: page.evaluate("scrollY"))
    expect(field(page, FIRST)).to_have_value("27,5")
    enter(page, {FIRST: "4o"})
    expect(remark(page, FIRST)).to_have_text("That is not a number.")
    expect_no_chance(page)


def read(page, server, texts, span):
    page.goto(server.url)
    script = """async ([texts, span]) => {
        const { readEntry } = await import("./static/entries.js");
        const input = { type: "number", span, bounds: null, codes: [] };
        return texts.map((text) => readEntry(input, text)).map((x) => x.value ?? x.error);
    }"""
    return page.evaluate(script, [list(texts), span])


def test_text_that_is_odd_or_could_mean_two_numbers(page, server):
    expected = {
        "7,5": 7.5,
        " \u22123 ": -3,
        "\uff14\uff15": 45,
        "0,125": 0.125,
        "1e3": 1000,
        "1.200": 1.2,
        "45,000": 45,
        "1,200": "Write 1.2 or 1200, with no comma.",
    } | dict.fromkeys(
        ["4 5", "0x10", "1e999", "1,2,3", "3..6", "10²", "-"], "That is not a number."
    )
    assert read(page, server, expected, [0, 1600]) == list(expected.values())


def test_a_number_reads_the_same_in_each_way_of_writing_it(page, server):
    draw = random.Random(5)
    numbers = [round(10 ** draw.uniform(3.1, 5.9), draw.randrange(3)) for _ in range(100)]
    writings = [",.", ".,", "\u202f,", "'.", ("", ","), ("", ".")]
    texts = [
        f"{number:,}".removesuffix(".0").translate({ord(","): groups, ord("."): mark})
        for groups, mark in writings
        for number in numbers
    ]
    assert read(page, server, texts, [1000, 1e6]) == numbers * len(writings)


def test_an_emptied_optional_number_is_answered_as_not_given(page, server, models):
    page.goto(f"{server.url}/?model=college#gpa=3&sat=1200&region=north")
    enter(page, {"sat": ""})
    expect_chance(page, models["college"].predict({"gpa": 3, "region": "North"}).probability)
    expect(page.locator("#notes")).to_have_text("Not given: sat.")
    field(page, "sat not given").uncheck()
    expect(remark(page, "sat")).to_contain_text("Enter a number")
    expect_no_chance(page)


def test_a_number_too_large_to_score_is_named(page, slot):
    slot.train(applicants())
    page.goto(slot.url)
    enter(page, {"gpa": "1e308"})
    expect(field(page, "gpa")).to_have_attribute("aria-invalid", "true")
    expect(remark(page, "gpa")).to_contain_text("large")
    expect_no_chance(page)
