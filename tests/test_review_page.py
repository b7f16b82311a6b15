"""The review page is driven in real browsers."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from playwright.sync_api import expect

from .support.browser import firefox, wait_until

pytestmark = pytest.mark.browser

LONG = ["A line of thought.\n" * 30] * 2
MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> <b>bold</b> &amp;"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# The page pauses after each card. Here its timer runs only when a test says that the card has been read.
HAND_TIMER = "window.read = () => {}; window.setTimeout = (act, _, value) => { window.read = () => act(value); };"
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied'); }})"


def store_run(scripted, **options):
    """Five steps and three samples, so 15 pairs. The challenger's labels say `better`, and have no flag."""

    def respond(request, better):
        return (
            f"Found the better words {'!?;'[request.sample - 1]} here"
            if better
            else f"Other {'xyz'[request.sample - 1]}"
        )

    scripted.respond = lambda request: respond(request, request.system.startswith("Keep"))
    scripted.responders = {"large-model": partial(respond, better=False), "small-model": partial(respond, better=True)}
    scripted.corpus(chain=3, one=1, two=1)
    for path in (scripted.root / "corpus/cases").iterdir():
        scripted.write(path, {"steps": [it | {"reasoning": LONG} for it in json.loads(path.read_bytes())["steps"]]})
    scripted.sweep(samples=3, **options)
    scripted.record_files[-1].rename(scripted.root / "run.json")


@pytest.fixture
def review(scripted):
    store_run(scripted)
    scripted.cli("review", "run.json").expect(0, "15 pairs")
    return scripted.root / "results/review.html"


@pytest.fixture
def visit(visit):
    return lambda path, script="", **settings: visit(path, script=HAND_TIMER + script, **settings)


def start(page, name="first"):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    return page


def press(page, keys):
    for key in keys:
        page.evaluate("read()")
        page.keyboard.press(key)


def expect_votes(page, count):
    expect(page.locator("#progress")).to_contain_text(f"· {count} of 15 voted")


def save(page, scripted):
    with page.expect_download() as download:
        page.get_by_text("Save votes").click()
    download.value.save_as(scripted.root / download.value.suggested_filename)
    expect(page.locator("#saved")).to_contain_text(download.value.suggested_filename)
    return json.loads(scripted.read(download.value.suggested_filename))["votes"]


@pytest.mark.parametrize("script", ["", NO_STORAGE], ids=["storage", "no storage"])
def test_votes_outlive_a_reload_but_not_a_new_review_at_the_same_path(review, scripted, visit, script):
    page = start(visit(review, script=script))
    expect(page.locator("#review .keeping")).to_contain_text("only while this tab" if script else "progress is kept")
    press(page, "121")
    page.reload()
    expect_votes(page, 3)

    scripted.cli("review", "run.json").expect(0)
    page.reload()
    expect_votes(start(page), 0)


def test_a_double_click_or_a_held_key_casts_one_vote(review, visit):
    page = start(visit(review))
    page.evaluate("read()")
    page.locator("#left").dblclick()
    expect_votes(page, 1)
    for count, key in enumerate(["Enter", " ", "1"], start=2):
        page.locator("#right").focus()
        for _ in range(5):
            page.evaluate("read()")
            page.keyboard.down(key)
        page.keyboard.up(key)
        expect_votes(page, count)


def test_two_tabs_lose_no_vote(review, scripted, visit):
    first = start(visit(review))
    press(first, "11")
    second = visit(review, beside=first)
    second.get_by_text("Continue as first").click()
    press(second, "2" * 9)
    expect_votes(first, 11)
    press(first, ["ArrowRight"] * 9 + ["0"])

    assert [vote["choice"] for vote in save(first, scripted)] == ["left"] * 2 + ["right"] * 9 + ["tie"]
    expect_votes(second, 12)


def test_a_second_person_in_the_same_browser_starts_their_own(review, scripted, visit):
    page = start(visit(review))
    press(page, "111")
    expect(visit(review, beside=page).locator("#choices")).to_be_hidden()
    page.get_by_text("Start your own review").click()
    expect_votes(start(page, "second"), 0)
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    press(page, "2")
    assert save(page, scripted) == [{"item": 0, "choice": "right"}]

    page.get_by_text("Start your own review").click()
    expect(start(page, "First").locator("#taken")).to_contain_text("with 3 of 15 votes. Is that you?")
    press(page, ["Enter"])
    expect(page.locator("#choices")).to_be_hidden()
    page.get_by_text("No, I will use another name").click()
    expect(page.get_by_label("Your name")).to_have_value("")
    start(page, " FIRST ").get_by_text("Yes, continue").click()
    expect_votes(page, 3)


def test_a_key_pressed_twice_quickly_casts_one_vote(review, visit):
    page = start(visit(review))
    press(page, "1")
    for key in "112":
        page.keyboard.press(key)
    expect_votes(page, 1)
    press(page, "2")
    expect_votes(page, 2)


def test_each_save_has_its_own_name_and_the_newest_is_tallied(review, scripted, visit):
    page = start(visit(review, script="Date.now = () => 1.8e12;"), "Ann")

    def prefer(word, times):
        for _ in range(times):
            press(page, "1" if word in page.locator("#left").text_content() else "2")

    prefer("better", 4)
    save(page, scripted)
    prefer("Other", 11)
    save(page, scripted)
    press(page, ["ArrowLeft"])
    prefer("better", 1)
    save(page, scripted)

    files = sorted(scripted.root.glob("votes-Ann-*.json"))
    assert len(files) == 3
    scripted.cli("tally", *files).expect(0, "5 won, 0 tied, 10 lost; 1 reviewer on 15 of 15")


def test_a_phone_shows_whole_labels_and_no_choice_on_the_next_pair(scripted, visit):
    scripted.respond = lambda request: f"{request.system} " * 25
    scripted.corpus(chain=2).write("corpus/cases/chain.json", {"steps": [{"reasoning": LONG}] * 2})
    scripted.sweep()
    scripted.cli("review").expect(0)
    page = start(visit(scripted.root / "results/review.html", **PHONE))
    assert page.locator(".text").evaluate_all("all => all.map((it) => it.scrollHeight - it.clientHeight)") == [0, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#more")).to_be_visible()
    page.locator("#batch").evaluate("it => { it.scrollTop = it.scrollHeight; }")
    expect(page.locator("#more")).to_be_hidden()

    page.evaluate("read()")
    page.locator("#left").tap()
    expect(page.locator("#progress")).to_contain_text("1 of 2 voted")
    looks = "all => all.map((it) => getComputedStyle(it)).map((it) => it.borderColor + it.boxShadow)"
    assert len(set(page.locator("#choices button").evaluate_all(looks))) == 1


def test_markup_stays_text(scripted, visit):
    scripted.respond = lambda request: MARKUP if request.system.startswith("Keep") else None
    scripted.corpus(one=1).write("corpus/cases/one.json", {"steps": [{"verbatim": MARKUP}]})
    scripted.sweep()
    scripted.cli("review", "--about", MARKUP).expect(0)
    page = start(visit(scripted.root / "results/review.html"), MARKUP)

    assert MARKUP in page.locator("#choices button").all_text_contents()
    page.get_by_text("Start your own review").click()
    expect(start(page, MARKUP).locator("#who")).to_contain_text(MARKUP[:80])
    assert page.evaluate("window.ran") is None
    assert page.locator("img, b, i").count() == 0


def test_the_page_explains_itself_and_leads_to_skipped_pairs(review, scripted, visit):
    scripted.cli("review", "run.json", "--about", "These head a list of tool calls.").expect(0)
    page = visit(review, viewport={"width": 390, "height": 500})
    expect(page.locator("#start")).to_contain_text("These head a list of tool calls.")
    start(page).locator("#batch").evaluate("it => { it.scrollTop = 200; scrollTo(0, 50); }")
    scrolled = "it => [it.scrollTop, scrollY]"
    assert page.locator("#batch").evaluate(scrolled) == [200, 50]
    press(page, "1")
    assert page.locator("#batch").evaluate(scrolled) == [0, 0]

    press(page, ["ArrowRight", "1", "ArrowRight", *"1" * 11])
    expect(page.locator("#done")).to_contain_text("you skipped 2")
    page.get_by_text("Go to skipped").click()
    for place in (2, 4):
        expect(page.locator("#progress")).to_contain_text(f"No. {place} ")
        press(page, "1")
    expect(page.locator("#done")).to_contain_text("You have voted on every pair")


def test_a_whole_review_of_two_models(scripted, visit):
    store_run(scripted, variants="shipping", model="large-model,small-model")
    scripted.cli("review", "run.json").expect(0, "15 pairs")
    html = scripted.read("results/review.html")
    assert not any(clue in html for clue in ("shipping", "-model", "Previous headers", "challenger", "len:"))

    for reviewer, ties in (("first", 0), ("second", 6)):
        page = start(visit(scripted.root / "results/review.html"), reviewer)
        for at in range(15):
            press(page, "0" if at < ties else "1" if "better" in page.locator("#left").text_content() else "2")
        save(page, scripted)

    scripted.cli("tally", *scripted.root.glob("votes-*.json")).expect(
        0,
        "shipping@small-model against shipping@large-model: win rate 90%",
        "over 3 cases",
        "24 won, 6 tied, 0 lost",
        "alpha): -0.21",
    )


def test_marking_single_labels_blind_to_their_flags(scripted, visit):
    store_run(scripted)
    scripted.cli("review", "run.json", "--flag", "lenn").expect(2, "did you mean 'len'")
    scripted.cli("review", "run.json", "--flag", "len", "--labels", "15").expect(
        0, "15 labels", "activitylabels calibrate"
    )
    assert not any(clue in scripted.read("results/review.html") for clue in ("baseline", "shipping", "len:"))

    for reviewer, contrary in (("first", 0), ("second", 3)):
        page = start(visit(scripted.root / "results/review.html"), reviewer)
        expect(page.locator("#item .question")).to_contain_text("fewer than 4 or more than 9 words")
        for at in range(15):
            press(page, "1" if ("better" in page.locator("#label").text_content()) != (at < contrary) else "2")
        save(page, scripted)

    files = sorted(scripted.root.glob("marks-*.json"))
    with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop.
        ran = pool.submit(scripted.cli, "calibrate", *files).result()
    ran.expect(0, "kappa 1.00", "on 12 labels", "3 labels with as many marks of pass")


def can_vote(browser):
    return browser.on("#left", "GetElementAttribute", name="aria-disabled") == "false"


def test_firefox_restores_and_saves_votes(review, scripted, tmp_path):
    with firefox(tmp_path / "profile", scripted.root) as browser:
        browser.send("WebDriver:Navigate", url=review.as_uri())
        browser.on("#reviewer", "ElementSendKeys", text="first\ue007")
        for key in "120":
            wait_until(lambda: can_vote(browser))
            browser.on("#batch", "ElementSendKeys", text=key)
        browser.send("WebDriver:Refresh")
        assert "3 of 15 voted" in browser.on("#progress", "GetElementText")

    with firefox(tmp_path / "profile", scripted.root) as browser:
        browser.send("WebDriver:Navigate", url=review.as_uri())
        browser.on("#returning button", "ElementClick")
        wait_until(lambda: can_vote(browser))
        for button in ("#left", "#save"):
            browser.on(button, "ElementClick")
        (saved,) = wait_until(lambda: [it for it in scripted.root.glob("votes-first-*.json") if it.stat().st_size])
        assert [vote["choice"] for vote in json.loads(saved.read_bytes())["votes"]] == ["left", "right", "tie", "left"]
        scripted.cli("tally", saved).expect(0, "1 reviewer on 4 of 15 pairs")

        scripted.cli("review", "run.json").expect(0)
        browser.send("WebDriver:Refresh")
        browser.on("#reviewer", "ElementSendKeys", text="first\ue007")
        assert "0 of 15 voted" in browser.on("#progress", "GetElementText")
