"""These tests use the HTML report in headless Chromium."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from .support.gating import edit, gate, promote, wordy_after_the_edit
from .support.server import clean_label
from .support.ten_variants import CASES, NAMES, ten_variants

pytestmark = pytest.mark.browser

MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> <b>bold</b> &amp;"
DESKTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}

# This script says whether all of an element's width is on the screen, with nothing drawn over it.
UNCOVERED = """it => {
  const box = it.getBoundingClientRect();
  return [box.left + 2, box.right - 2].every((x) => it.contains(document.elementFromPoint(x, box.top + 4)));
}"""
SPILLING = """all => all.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent)"""


@pytest.fixture
def report(scripted, visit):
    return lambda viewport=DESKTOP, **more: visit(scripted.root / "results/latest.html", viewport=viewport, **more)


@pytest.fixture
def ten(scripted):
    ten_variants(scripted)
    scripted.write("corpus/cases/case01.json", {"steps": [{"intent": "Look it up", "production": "Looked it up"}]})
    return scripted.sweep(samples=3)


def promote_off_the_loop(scripted):
    """Playwright keeps an event loop running in this thread, and the command starts one of its own."""
    with ThreadPoolExecutor() as pool:
        pool.submit(promote, scripted).result().expect(0)


def tick(page, *names):
    for name in names:
        page.get_by_label(name, exact=True).check()


def headings(page):
    return page.locator("#cases thead th").all_text_contents()[1:]


def focused(page):
    return page.locator(".cell:focus")


def test_a_failure_leads_to_its_labels_old_beside_new_and_on_to_the_prompt(scripted, report):
    scripted.corpus().respond = lambda request: "Too short"
    baseline = scripted.sweep(samples=8).run.path
    scripted.respond = lambda request: clean_label(request) + "." if request.system.startswith("Keep") else "Too short"
    result = scripted.sweep(samples=8, against=baseline)
    (failure,) = result.failures
    page = report()

    expect(page.locator("h1")).to_have_text("“shipping” got worse on punct")
    page.locator("#failures").get_by_text(f"Read the {len(failure.labels)} labels").click()
    expect(page.locator("#cases .row")).to_have_count(len(failure.labels))
    assert headings(page) == ["old", "new"]
    old, new = page.locator("#cases .row").first.locator(".cell").all()
    shown = failure.labels[0]
    for cell, record in ((old, shown.old), (new, shown.new)):
        expect(cell).to_be_in_viewport()
        assert all(text in cell.inner_text() for text in (record.label, *record.flags, *record.reasons.values()))
    new.click()
    assert shown.new.prompt in page.locator("dialog[open] pre").all_text_contents()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_failed_gate_opens_like_a_code_review(scripted, report, viewport):
    promote_off_the_loop(scripted.corpus(**CASES))
    edit(scripted)
    scripted.respond = wordy_after_the_edit("(case03)")
    gate(scripted)
    page = report(viewport)

    expect(page.locator("h1")).to_contain_text("“shipping” got worse on len")
    expect(page.locator("#failures ins")).to_have_text("Say more.")
    expect(page.locator("#failures .match").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    assert headings(page) == ["shipping", "baseline"]
    clean = page.locator("#history figure").first
    expect(clean.locator("figcaption")).to_have_text("clean100% → 93.3%")
    before, now = (it.bounding_box() for it in clean.locator("circle").all())
    assert (before["x"] < now["x"], before["y"] < now["y"]) == (True, True)

    page.locator("#failures a").first.click()
    expect(page.locator("#labels")).to_be_focused()
    expect(page.locator("#cases .extra").first).to_have_text("extra draw")
    page.locator("nav").get_by_text("Flags").click()
    expect(page.locator("#flags")).to_be_focused()
    assert page.locator("#flags h2").evaluate(UNCOVERED)
    assert "show=regression" in page.url


@pytest.mark.parametrize("gated", [True, False])
def test_only_what_changed_also_narrows_a_failure(scripted, report, gated):
    scripted.respond = lambda request: "Too short" if "(one)" in request.prompt else None
    promote_off_the_loop(scripted.corpus())
    edit(scripted, "thresholds: {len: 1%}")
    scripted.respond = lambda it: (
        "Too short" if "(one)" in it.prompt or ("(two)" in it.prompt and "Say more." in it.system) else None
    )
    gate(scripted) if gated else scripted.sweep(samples=3)
    page = report()

    page.select_option("[name=show]", "threshold[shipping-len]")
    expect(page.locator("#cases .case")).to_have_text(["one", "two"])
    page.get_by_label("Only what changed").check()
    expect(page.locator("#cases .case")).to_have_text(["two"])


def test_a_search_finds_labels_and_survives_a_reload(scripted, report):
    scripted.respond = lambda request: "Kept the JSON/jk file safe" if "(two)" in request.prompt else None
    scripted.corpus().sweep()
    page = report()
    page.keyboard.press("/")
    page.keyboard.type("json/JK f")
    expect(page.locator("#cases mark")).to_have_text(["JSON/jk f"] * 2)
    page.reload()
    expect(page.locator("#cases .case")).to_have_text(["two"])
    page.get_by_text("Clear filters").click()
    expect(page.locator("#cases .row")).to_have_count(5)


def test_a_long_case_keeps_its_name_in_view_and_a_long_prompt_can_be_copied_and_closed(scripted, report):
    prompt = "A long prompt\n" * 200 + "ends here"
    scripted.corpus(one=1).write("corpus/cases/one.json", {"steps": [{"verbatim": prompt}]})
    scripted.sweep(samples=40, variants="baseline")
    page = report(PHONE, permissions=["clipboard-read", "clipboard-write"])
    page.locator("#cases .cell").last.click()

    page.get_by_text("Copy the prompt").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == prompt
    page.get_by_text("Copy the instruction").scroll_into_view_if_needed()
    expect(page.get_by_text("Close", exact=True)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    assert page.locator("#cases .case h3").evaluate(UNCOVERED)


def test_ten_verdicts_share_one_screen_and_one_scale(ten, report):
    page = report()
    rows = page.locator("#ranking .ranked tbody tr")
    assert rows.locator("th").all_text_contents() == [it.name for it in ten.assessment.ranking]
    expect(rows.last).to_be_in_viewport(ratio=1)

    # Each dot is as far from the middle as its estimate says, at the same pixels to the point.
    dot = "it => (parseFloat(getComputedStyle(it, '::after').left) + 4 - it.offsetWidth / 2)"
    best, worst = (row.locator(".plot").evaluate(dot) for row in (rows.first, rows.last))
    estimates = [ten.assessment.ranking[at].comparison.total.interval.estimate for at in (0, -1)]
    assert best < 0 < worst
    assert best / estimates[0] == pytest.approx(worst / estimates[1], rel=0.02)


def test_any_variants_and_samples_go_side_by_side_under_names_that_stay_in_view(ten, report):
    page = report()
    tick(page, "shipping", "baseline")
    assert headings(page) == ["baseline", "shipping"]
    page.locator("#cases .row").last.scroll_into_view_if_needed()
    assert all(it.evaluate(UNCOVERED) for it in page.locator("#cases thead th").all())

    tick(page, "#1", "#3")
    assert headings(page) == ["baseline #1", "baseline #3", "shipping #1", "shipping #3"]
    expect(page.locator("#cases .row")).to_have_count(15)
    expect(page.locator("#cases .row").first.locator(".flag")).to_have_text(["punct", "punct"])


def test_a_flag_filter_brings_its_matches_into_view_and_marks_them(scripted, report):
    ten_variants(scripted).respond = lambda request: "Short" if request.system.endswith("wording-h") else None
    scripted.sweep()
    page = report()
    page.select_option("[name=show]", "len")
    expect(page.locator("#cases .match .wanted")).to_have_count(15)
    assert page.locator("#cases .match").first.evaluate(UNCOVERED)

    tick(page, *reversed(NAMES))
    expect(page.locator("#cases .cell")).to_have_count(150)
    expect(page.locator("#cases .match")).to_have_count(15)
    assert page.locator("#cases .match").first.evaluate(UNCOVERED)


def test_filters_go_to_the_first_result_survive_a_reload_and_clear_at_once(ten, report):
    page = report()
    rows = page.locator("#cases .row")
    rows.nth(25).scroll_into_view_if_needed()
    page.get_by_label("Only what changed").check()
    assert rows.first.locator(".cell").first.evaluate(UNCOVERED)
    tick(page, "baseline", "shipping")
    page.select_option("[name=case]", "chain")
    expect(rows).to_have_count(6)

    page.reload()
    expect(rows).to_have_count(6)
    expect(page.get_by_label("Only what changed")).to_be_checked()
    page.get_by_text("Clear filters").click()
    expect(page.locator("[name=count]")).to_have_text("45 rows")
    assert len(headings(page)) == 10


def test_j_and_k_work_from_a_drop_down_and_keep_to_their_variant(ten, report):
    page = report()
    page.keyboard.press("/")
    expect(page.locator("[name=search]")).to_be_focused()
    for key in ("Tab", "j", "Tab"):
        page.keyboard.press(key)
    # Through case01, which has a label from production, and past the end of the first page.
    for key in "j" * 35 + "k":
        page.keyboard.press(key)
        assert page.evaluate("document.activeElement.parentElement.cellIndex") == 2
    expect(page.locator("#cases .row").nth(34).locator(".cell").nth(1)).to_be_focused()
    expect(page.locator("#cases .production").first).to_contain_text("Looked it up")
    page.keyboard.press("Enter")
    expect(page.locator("dialog[open] h3")).to_contain_text("shipping")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_focus_never_hides_under_the_steps_or_the_names(ten, report, viewport):
    page = report(viewport)
    for key in ["j", *["Tab"] * 9, *["Shift+Tab"] * 9, *"j" * 12, *"k" * 12]:
        page.keyboard.press(key)
        assert focused(page).evaluate(UNCOVERED), key


def test_a_phone_shows_whole_figures_words_and_columns(ten, report):
    page = report(PHONE)
    page.locator("details").evaluate_all("all => all.forEach((it) => { it.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator(".card, td, th").evaluate_all(SPILLING) == []
    expect(page.locator("#wording .commonest").nth(1)).to_have_text("Found ×45")
    page.locator("nav").get_by_text("Labels").click()
    assert [it.evaluate(UNCOVERED) for it in page.locator("#cases .cell").all()[:3]] == [True, True, False]


def test_light_and_dark(scripted, report):
    scripted.corpus().sweep()
    backgrounds = [
        report(color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        for scheme in ("light", "dark")
    ]
    assert backgrounds == ["rgb(247, 247, 245)", "rgb(20, 22, 26)"]


def test_a_large_run_is_drawn_a_page_at_a_time_with_each_exact_prompt(scripted, report):
    records = scripted.corpus().sweep(samples=50).records
    page = report()
    expect(page.locator("#cases .cell")).to_have_count(300)
    page.locator("#cases .row").last.scroll_into_view_if_needed()
    expect(page.locator("#cases .cell")).to_have_count(500)

    page.locator("#cases .row").nth(2).locator(".cell").last.click()
    sent = next(it.prompt for it in records if (it.variant, it.step_id) == ("shipping", "3"))
    assert sent.startswith("Previous headers")
    assert sent in page.locator("dialog[open] pre").all_text_contents()


def test_markup_stays_text(scripted, report):
    scripted.respond = lambda request: MARKUP if request.system.startswith("Keep") else None
    scripted.corpus("thresholds: {quote: 0, len: 1%}", one=1)
    scripted.write("corpus/cases/one.json", {"id": "<i>x", "notes": MARKUP, "steps": [{"verbatim": MARKUP}]})
    scripted.sweep()
    page = report()
    page.locator("#cases .cell").last.click()

    assert MARKUP in page.locator(".label").all_text_contents()
    assert page.evaluate("window.ran") is None
    assert page.locator("img, b, i").count() == 0
