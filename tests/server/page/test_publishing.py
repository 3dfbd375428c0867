"""Behind a key and a proxy, and on another site."""

from playwright.sync_api import expect

from tests.server.page.browsing import (
    enter,
    enter_scores,
    expect_accessible,
    expect_chance,
    remark,
    until,
)
from tests.support import ADMISSIONS, Server, applicants


def type_key(page, key):
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def test_a_key_is_asked_for_once_in_a_tab(page, tmp_path, proxy):
    with Server(tmp_path, ADMISSIONS, "--api-key", "s3cret") as server:
        url = f"http://127.0.0.1:{proxy(server, server)}/admissions/"
        page.goto(url)
        type_key(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        expect(page.locator("#key-note")).to_have_css("color", "rgb(179, 38, 30)")
        expect_accessible(page)
        type_key(page, "s3cret")
        enter_scores(page, 45, 85)
        expect_chance(page, "78%")
        assert "s3cret" not in page.url

        page.get_by_role("link", name="API documentation").click()
        page.locator('[data-path="/predict"]').click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"probability"')

        tab = page.context.new_page()
        tab.goto(f"{url}docs")
        type_key(tab, "wrong")
        expect(tab.locator("#key-note.refusal")).to_have_css("color", "rgb(179, 38, 30)")
        type_key(tab, "s3cret")
        expect(tab.locator('[data-path="/predict"]')).to_be_visible()


def test_a_frame_is_compact_and_as_tall_as_its_content(page, site, slot):
    header, *rows = applicants()
    model = slot.train([["essay", *header], *([n % 7, *row] for n, row in enumerate(rows))])
    (site.folder / "host.html").write_text(f"""
        <iframe src="{slot.url}#essay=1&gpa=2.5&sat=&region=East" style="width: 100%"></iframe>
        <script src="{slot.service}/static/embed.js"></script>
    """)
    page.goto(f"{site.url}/host.html")
    frame = page.frames[1]
    enter(frame, {"gpa": 3})
    chance = model.predict({"essay": 1, "gpa": 3, "region": "East"}).probability
    expect_chance(frame, chance)
    expect(remark(frame, "gpa")).to_have_text(f"Estimated chance: {chance:.0%}")
    for part in ("#chart", "#picker", "#api-docs"):
        expect(frame.locator(part)).to_be_hidden()
    assert frame.get_by_role("link").get_attribute("href") == frame.url

    heights = []
    for width in (340, 1000):
        page.set_viewport_size({"width": width, "height": 700})
        until(page, lambda width=width: abs(frame.evaluate("innerWidth") - width) < 50)
        until(page, lambda: abs(frame.evaluate("innerHeight - document.body.offsetHeight")) <= 1)
        heights.append(frame.evaluate("innerHeight"))
    assert heights[0] > heights[1] > 150
    expect_accessible(frame)


def test_a_script_on_another_origin(page, site, server, tmp_path):
    ask = """async ([url, exam1]) => {
        const headers = { "Content-Type": "application/json", Authorization: "Bearer k" };
        const body = JSON.stringify({ exam1, exam2: 85 });
        return fetch(url, { method: "POST", headers, body }).then((r) => r.json(), () => "blocked");
    }"""
    page.goto(site.url)
    with Server(tmp_path, ADMISSIONS, "--cors-origins", site.url, "--api-key", "k") as allowing:
        url = f"{allowing.url}/predict"
        assert round(page.evaluate(ask, [url, 45])["probability"], 3) == 0.776
        assert page.evaluate(ask, [url, 450])["errors"][0]["field"] == "exam1"
    assert page.evaluate(ask, [f"{server.url}/predict", 45]) == "blocked"
