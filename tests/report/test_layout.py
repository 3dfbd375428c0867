"""The report with long names, on a phone and on paper."""

import itertools
import re
import shutil
import subprocess

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.report.pages import evaluation_report, report
from tests.support import draw_outcomes, write_csv

OUTCOME = "Admission Decision of the Graduate Committee"
OFFER, REFUSAL = "Offered a place with or without conditions", "Not offered a place in this round"
INCOME = "household_income_before_tax_in_the_year_preceding_the_application"
GRADE = "Undergraduate grade point average, converted to a four-point scale"
SCHOOL, ROUTE = "School at which the first degree was taken", "Route by which the applicant came"
SCHOOLS = [
    f"The University of the Highlands and Islands, at its campus number{n}" for n in range(8)
]
ROUTES = [f"Referred_by_a_partner_institution_under_agreement_{n}" for n in range(7)]
FUNDING = ["Funded by an employer or by a government", "Funded by the applicant or their family"]
PAIRS = [(INCOME, GRADE), (GRADE, "Funding"), (SCHOOL, ROUTE), (GRADE, SCHOOL)]

# Each line of text, with the box that it must stay in and its size as drawn.
TEXT_BOXES = """() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const sides = box => [box.left, box.top, box.right, box.bottom];
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, range = new Range();
    if (!node.data.trim()) continue;
    range.selectNodeContents(node);
    const matrix = parent.getScreenCTM?.(), scale = matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    const size = parseFloat(getComputedStyle(parent).fontSize) * scale;
    const holder = sides(parent.closest("svg, td, th, figure, body").getBoundingClientRect());
    for (const box of range.getClientRects())
      if (box.width) found.push({text: node.data, box: sides(box), holder, size});
  }
  return found;
}"""


def table(count, seed, bias=0.0):
    random = np.random.default_rng(seed)
    income, grade = random.lognormal(13, 0.6, count).round(), random.uniform(2, 4, count).round(2)
    school, route = random.integers(8, size=count), random.integers(7, size=count)
    funding, given = random.integers(2, size=count), random.random(count) > 0.1
    logits = 1.5 - 4 * (grade - 3) ** 2 + (school - 4) / 5 + funding * (grade - 3) + bias * funding
    outcomes = draw_outcomes(random, logits + np.log(income / 4e5))
    rows = [
        [f"{a:.0f}" if ok else "", b, SCHOOLS[c], ROUTES[d], FUNDING[e], [REFUSAL, OFFER][y]]
        for a, ok, b, c, d, e, y in zip(
            income, given, grade, school, route, funding, outcomes, strict=True
        )
    ]
    return [[INCOME, GRADE, SCHOOL, ROUTE, "Funding", OUTCOME], *rows]


@pytest.fixture(scope="module", params=["plain", "curves and pairs", "evaluation"])
def written(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout")
    args = [write_csv(folder / "t.csv", table(2500, 0)), "--target", OUTCOME, "--positive", OFFER]
    if request.param == "curves and pairs":
        args += ["--flexible", *(f"--interact={a}:{b}" for a, b in PAIRS)]
    page = report(folder, *args)
    if request.param != "evaluation":
        return page
    later = write_csv(folder / f"{INCOME}.csv", table(900, 1, bias=1.5))
    other = shutil.copy(folder / "m.json", folder / f"{INCOME}.json")
    return evaluation_report(folder, later, "--by", SCHOOL, "--by", "Funding", "--against", other)


@pytest.fixture
def page(browser, written):
    page = browser.new_page()
    page.goto(written.path.as_uri())
    yield page
    page.close()


def overlaps(boxes, texts):
    """Lines may touch, as a line's box is taller than its letters."""
    left, top, right, bottom = np.array(boxes, float).T
    across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    down = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    clash = np.triu((across > 0.5) & (down > 0.25 * (bottom - top)), 1)
    return [(texts[a], texts[b]) for a, b in np.argwhere(clash)]


@pytest.mark.parametrize("width", [390, 720, 900])
def test_on_a_screen_nothing_is_cut_tiny_or_overlapping(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    lines = page.evaluate(TEXT_BOXES)
    for line in lines:
        (left, top, right, bottom), holder = line["box"], line["holder"]
        assert max(holder[0], 0) - 1 <= left and right <= min(holder[2], width) + 1, line
        assert holder[1] - 3 <= top and bottom <= holder[3] + 3, line
        assert line["size"] >= 10, line
    assert overlaps([x["box"] for x in lines], [x["text"] for x in lines]) == []
    assert all(any(name in line["text"] for line in lines) for name in [*SCHOOLS, OFFER, GRADE])


def test_on_a_phone_it_is_accessible(page):
    page.set_viewport_size({"width": 390, "height": 800})
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


@pytest.mark.parametrize("landscape", [False, True])
def test_on_paper_nothing_is_cut_split_or_overprinted(page, written, landscape, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page.pdf(path=tmp_path / "r.pdf", format="A4", landscape=landscape)
    command = ["pdftotext", "-raw", "-bbox", tmp_path / "r.pdf", "-"]
    sheets = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    (width, height), margin = (842, 595) if landscape else (595, 842), 40
    printed = []
    for sheet in sheets.split("<page ")[1:]:
        words = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', sheet)
        boxes, texts = np.array([x[:4] for x in words], float), [x[4] for x in words]
        assert boxes.min() > margin and (boxes[:, 2:] < [width - margin, height - margin]).all()
        assert overlaps(boxes, texts) == []
        # A page that is too wide is shrunk to fit.
        assert np.median(boxes[:, 3] - boxes[:, 1]) > 8
        printed.append(letters("".join(texts)))
    for title, (*_, across, caption) in written.figures.items():
        whole = [letters(title), letters(across), letters(caption)]
        assert any(all(part in sheet for part in whole) for sheet in printed), title
    for cell in set(itertools.chain(*itertools.chain(*written.tables.values()))):
        assert any(letters(cell) in sheet for sheet in printed), cell


def letters(text):
    return re.sub(r"&\w+;|\W", "", text)
