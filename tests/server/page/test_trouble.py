"""A service that is slow, down or half working."""

from playwright.sync_api import expect

from tests.server.page.browsing import (
    FIRST,
    PHONE,
    SECOND,
    enter,
    enter_scores,
    expect_accessible,
    expect_chance,
    expect_no_chance,
    field,
    hold,
    remark,
    until,
)
from tests.support import ADMISSIONS, Server


def test_a_hanging_service_gives_a_waiting_state_and_then_a_message(page, server):
    page.clock.install()
    page.goto(f"{server.url}/#exam1=45&exam2=85")
    expect_chance(page, "78%")
    held = hold(page, "**/explain")
    enter(page, {FIRST: 40})
    expect(page.locator("#chance")).to_have_text("…")
    expect(page.locator("#result")).to_have_attribute("aria-busy", "true")
    expect(page.locator("#needed li")).to_have_count(0)
    expect(page.locator("#effects")).not_to_contain_text("+")
    until(page, lambda: held)
    page.clock.fast_forward(8000)
    expect(page.locator("#interval")).to_contain_text("No answer from the service")
    expect_no_chance(page)
    expect_accessible(page)


def test_a_late_answer_does_not_overwrite_a_newer_one(page, server):
    page.goto(server.url)
    enter(page, {SECOND: 85})
    # Holds back one answer after it has arrived, where cancelling the request cannot stop it.
    page.evaluate("""() => {
        const real = fetch;
        window.fetch = async (url, options) => {
            const response = await real(url, options);
            if (!options.body?.includes('"exam1":1,')) return response;
            const answer = await response.json();
            await new Promise((resolve) => (window.release = resolve));
            return { ok: true, json: async () => answer };
        };
    }""")
    enter(page, {FIRST: 1})
    until(page, lambda: page.evaluate("Boolean(window.release)"))
    enter(page, {FIRST: 45})
    expect_chance(page, "78%")
    page.evaluate("async () => { release(); await new Promise((done) => setTimeout(done, 50)); }")
    assert page.locator("#chance").inner_text() == "78%"


def test_a_score_emptied_while_the_service_is_down_stays_empty(page, server):
    page.clock.install(time=0)
    page.goto(server.url)
    expect_chance(page, "91%")
    expect(page.locator("#chart .contour").first).to_be_attached()
    page.clock.pause_at(3600)  # so that only the button tries again
    page.route("**/models**", lambda route: route.abort())
    page.route("**/models/**", lambda route: route.abort())
    enter(page, {SECOND: 85})
    expect(page.locator("#retry")).to_be_visible()
    enter(page, {FIRST: ""})
    expect(page.locator("#retry")).to_be_visible()
    page.unroute_all()
    page.locator("#retry").click()
    expect(page.locator("#interval")).to_have_text("Check First exam.")
    expect(field(page, FIRST)).to_be_empty()
    expect_no_chance(page)


def test_it_says_so_in_view_and_recovers_by_itself(page, tmp_path):
    page.set_viewport_size(PHONE)
    with Server(tmp_path, ADMISSIONS) as server:
        page.goto(server.url)
        enter_scores(page, 450, 85)
        expect(field(page, FIRST)).to_have_attribute("aria-invalid", "true")
    enter(page, {FIRST: 45})
    page.locator("#goal").scroll_into_view_if_needed()
    expect(remark(page, FIRST)).to_contain_text("No answer from the service")
    expect(field(page, FIRST)).to_have_attribute("aria-invalid", "false")
    expect(page.locator("#retry")).to_be_in_viewport(ratio=1)
    expect(page.locator("#interval")).to_be_in_viewport(ratio=1)
    with Server(tmp_path, ADMISSIONS, "--port", server.port):
        expect_chance(page, "78%")
        assert "No answer" not in page.locator("body").inner_text()
        expect(page.locator("#retry")).to_be_hidden()


def test_a_model_that_fails_to_load_shows_no_other_models_figure(page, server):
    page.goto(server.url)
    expect_chance(page, "91%")
    page.route("**/models/college", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"))
    page.get_by_label("Model").select_option("college")
    expect(page.locator("#trouble")).to_contain_text("No answer from the service")
    expect(page.locator("#chance")).to_be_hidden()
    page.unroute_all()
    expect(field(page, "gpa")).to_be_visible()


def test_the_chance_stands_when_only_the_chart_fails(page, server):
    page.route("**/boundary", lambda route: route.abort())
    page.goto(f"{server.url}/#exam1=45&exam2=85")
    expect(page.locator("#chart-note")).to_contain_text("could not be loaded")
    expect_chance(page, "78%")
    expect(page.locator("#retry")).to_be_hidden()
    page.unroute_all()
    expect(page.locator("#chart .contour")).to_have_count(3)


def test_the_chart_follows_its_menus_while_a_box_is_empty(page, server):
    page.goto(server.url)
    enter(page, {FIRST: ""})
    page.get_by_label("Across").select_option(SECOND)
    expect(page.get_by_label("Up", exact=True)).to_have_value("exam1")
    expect(page.locator("#chart text[transform]")).to_have_text(FIRST)
    expect(page.locator("#chart-note")).to_contain_text("Second exam and First exam")
    expect(page.locator("#chart .tag")).to_have_text(["50%", "10%", "90%"])
