"""Steps and checks that the tests of the calculator share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import eventually

expect.set_options(timeout=20_000)

FIRST, SECOND = "First exam", "Second exam"
PHONE = {"width": 340, "height": 640}


def field(page, label):
    return page.get_by_label(label, exact=True)


def enter(page, values):
    for label, value in values.items():
        field(page, label).fill(str(value))


def enter_scores(page, first, second):
    enter(page, {FIRST: first, SECOND: second})


def expect_chance(page, chance):
    """Waits for the answer to the entries as they stand, and not one that is fading."""
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    text = chance if isinstance(chance, str) else f"{chance:.0%}"
    expect(page.locator("#chance")).to_have_text(text)


def expect_no_chance(page):
    expect(page.locator("#chance")).not_to_contain_text("%")


def remark(page, label):
    return page.locator(f"#{field(page, label).get_attribute('id')}-remark")


def expect_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def until(page, condition):
    """Playwright hands over requests only while it is being called."""
    return eventually(lambda: page.wait_for_timeout(1) or condition())


def hold(page, pattern):
    """Delays the matching requests, and lists them as they come."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held
