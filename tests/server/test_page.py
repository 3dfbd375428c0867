"""The calculator and the API docs, in headless Chromium."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import logitserve
from tests.support import ADMISSIONS, SCRIPT, Server

expect.set_options(timeout=20_000)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a dialog, a policy violation or an outside request."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("console", lambda note: "Security Policy" in note.text and trouble.append(note.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or trouble.append(r.url))
    yield page
    page.close()
    assert trouble == []


def enter(page, **values):
    for name, value in values.items():
        page.get_by_label(name, exact=True).fill(str(value))


def test_45_and_85(page, server):
    policy = page.goto(server.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    enter(page, exam1=45, exam2=85)
    expect(page.locator("#chance")).to_have_text("78%")
    expect(page.locator("#interval")).to_contain_text("from 46% to 93%")
    expect(page.locator("#needed")).to_contain_text("exam1 up to 49.7")
    expect(page.locator("#effects")).to_contain_text("+68")
    expect(page.locator("#chart .tag")).to_have_text(["50%", "10%", "90%", "You"])
    page.get_by_label("Across").select_option("exam2")
    expect(page.locator("#chart-note")).to_contain_text("exam2 and exam1")


def test_it_never_sounds_certain(page, server):
    page.goto(server.url)
    for score, words in ((0, "under 1%"), (100, "over 99%")):
        enter(page, exam1=score, exam2=score)
        expect(page.locator("#chance")).to_have_text(words)
        text = page.locator("body").inner_text()
        assert not re.search(r"(?i)reject|\b(0|100)%", text)
        assert "past decisions" in text


def test_errors_and_warnings_stand_beside_their_field(page, server):
    page.goto(server.url)
    box = page.get_by_label("exam1", exact=True)
    for value, words in (
        (450, "between 0 and 100"),
        ("", "Enter a number"),
        (5, "Past cases ran from"),
    ):
        enter(page, exam1=value)
        expect(box).to_have_accessible_description(re.compile(words))
        assert ("%" in page.locator("#chance").inner_text()) == (value == 5)


def test_a_category_model_by_keyboard(page, server, models):
    page.goto(server.url)
    page.get_by_label("Model").select_option("college")
    enter(page, gpa=3)
    for key in ("Tab", "Space", "Tab", "N"):  # tick "not given", then choose North
        page.keyboard.press(key)
    chance = models["college"].predict({"gpa": 3, "region": "North"}).probability
    expect(page.get_by_label("sat", exact=True)).to_be_disabled()
    expect(page.locator("#chance")).to_have_text(f"{chance:.0%}")


def test_a_late_answer_does_not_overwrite_a_newer_one(page, server):
    page.goto(server.url)
    enter(page, exam2=85)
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
    enter(page, exam1=1)
    while not page.evaluate("Boolean(window.release)"):
        page.wait_for_timeout(20)
    enter(page, exam1=45)
    expect(page.locator("#chance")).to_have_text("78%")
    page.evaluate("async () => { release(); await new Promise((done) => setTimeout(done, 50)); }")
    assert page.locator("#chance").inner_text() == "78%"


def test_a_model_that_fails_to_load_shows_no_other_models_figure(page, server):
    page.goto(server.url)
    expect(page.locator("#chance")).to_contain_text("%")
    page.route("**/models/college", lambda route: route.abort())
    page.get_by_label("Model").select_option("college")
    expect(page.locator("#trouble")).to_be_visible()
    expect(page.locator("#chance")).to_be_hidden()


def test_names_stay_text(page, server):
    page.goto(f"{server.url}/?model=odd+name")
    expect(page.locator("#chart")).to_contain_text(SCRIPT)
    expect(page.locator("#fields .name")).to_have_text([SCRIPT, "$x_1$", "__proto__"])
    page.get_by_label("__proto__").select_option("<b>x</b>")
    expect(page.locator("#chance")).to_contain_text("%")
    assert page.locator("body script, body b").count() == 0


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 340)])
@pytest.mark.parametrize("model", ["admissions", "college", "wells", "hump", "levels", "odd name"])
def test_axe_finds_nothing_and_nothing_overflows(page, server, model, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server.url}/?model={model}")
    expect(
        page.locator("#effects li").first if model == "levels" else page.locator("#chart circle")
    ).to_be_visible()
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_retrained_model_keeps_what_was_typed(page, tmp_path):
    path = shutil.copy(ADMISSIONS, tmp_path)
    with Server(tmp_path, path) as server:
        page.goto(server.url)
        enter(page, exam1=45)
        logitserve.train(threshold=0.7).save(path)
        while not server.logged("Model loaded"):
            page.wait_for_timeout(50)
        enter(page, exam2=85)
        expect(page.locator("#chart .tag").first).to_have_text("70%")
        expect(page.locator("#chance")).to_have_text("78%")


def test_with_a_key_under_a_path_prefix(page, tmp_path, proxy):
    with Server(tmp_path, ADMISSIONS, "--api-key", "s3cret") as server:
        page.goto(f"http://127.0.0.1:{proxy(server, server)}/admissions/")
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#key-note")).to_contain_text("not accepted")
        assert Axe().run(page).violations_count == 0
        page.get_by_label("API key").fill("s3cret")
        page.keyboard.press("Enter")
        enter(page, exam1=45, exam2=85)
        expect(page.locator("#chance")).to_have_text("78%")

        page.get_by_role("link", name="API documentation").click()
        page.get_by_label("API key").fill("s3cret")
        page.keyboard.press("Enter")
        page.locator('[data-path="/predict"]').click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"probability"')


def test_a_page_on_another_origin(page, tmp_path):
    (tmp_path / "index.html").write_text("<title>Admissions</title>")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ask = """async ([url, exam1]) => {
        const headers = { "Content-Type": "application/json", Authorization: "Bearer k" };
        const body = JSON.stringify({ exam1, exam2: 85 });
        return fetch(url, { method: "POST", headers, body }).then((r) => r.json(), () => "blocked");
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        page.goto(origin)
        site.shutdown()
    with Server(tmp_path, ADMISSIONS, "--cors-origins", origin, "--api-key", "k") as server:
        assert round(page.evaluate(ask, [f"{server.url}/predict", 45])["probability"], 3) == 0.776
        assert page.evaluate(ask, [f"{server.url}/predict", 450])["errors"][0]["field"] == "exam1"
    with Server(tmp_path, ADMISSIONS) as server:
        assert page.evaluate(ask, [f"{server.url}/predict", 45]) == "blocked"
