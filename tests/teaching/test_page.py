"""The page, in Chromium."""

import os
import shutil

import pytest
import srsly

from spacy_eventdet.suggesting.models import Trainer
from spacy_eventdet.teaching.server import Server

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1)>"
FIRST = "😀 Acme laid off staff and hired robots after workers walked out."
TEXT = f"Earlier, {MARKUP} fell. {FIRST} The union sued <b>Acme</b> today. Rain is due. We wait."


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, chromium_sandbox=not is_root)


@pytest.fixture
def server(start, tmp_path):
    (raw := tmp_path / "raw.txt").write_text(TEXT, "utf-8")
    server = Server(start(raw, Trainer(overrides={"training.max_steps": 1})), port=0)
    yield server
    server.stop()


@pytest.fixture
def page(browser, server):
    faults, requests = [], []
    with browser.new_page() as page:
        page.on("pageerror", faults.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(server.url)
        expect(page.locator("#sentence")).to_contain_text("robots")
        yield page
    assert not faults and all(url.startswith(server.url) for url in requests)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def send(page, key):
    """A key that goes to the server. The page takes no other until it has the reply."""
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press(key)
    expect(page.locator("#sentence")).to_be_focused()


def marked(labels, number=0):
    record = list(srsly.read_jsonl(labels))[number]
    return [
        (record["text"][span["start"] : span["end"]], span["label"]) for span in record["spans"]
    ]


def word(page, text):
    return page.locator(".word").get_by_text(text, exact=True)


def test_from_the_first_sentence_to_a_model_by_keyboard_alone(page, labels, tmp_path):
    expect(page.locator("mark")).to_have_text(["laid offLayoff", "hiredHiring"])
    press(page, "ArrowDown ArrowDown Delete")
    press(page, "ArrowRight ArrowRight ArrowRight ArrowRight Shift+ArrowRight t")
    page.keyboard.type("Strike")
    press(page, "Enter")
    expect(page.locator(".type").last).to_contain_text("walked out")
    expect(page.locator("mark")).to_have_text(["laid offLayoff", "walked outStrike"])
    press(page, "2")
    expect(page.locator("mark").last).to_have_text("walked outFunding")
    press(page, "u")
    send(page, "Enter")
    assert marked(labels) == [("laid off", "Layoff"), ("walked out", "Strike")]
    expect(page.locator(".type span")).to_have_text(list("0000101"))

    send(page, "s")
    send(page, "u")
    expect(page.locator("mark")).to_have_text("suedLawsuit")
    send(page, "b")
    expect(page.locator("#reason")).to_have_text("Your answer 1 of 1")
    press(page, "ArrowRight ArrowRight ArrowRight 1 n")
    expect(page.locator("#notice")).to_contain_text("has changes")
    send(page, "Enter")
    assert marked(labels)[0] == ("laid off", "Acquisition")

    page.reload()
    expect(page.locator("mark")).to_have_text("suedLawsuit")
    for _ in range(4):
        send(page, "Enter")
    expect(page.locator("#reason")).to_contain_text("No sentence is left")
    expect(page.locator("#total")).to_have_text("5 labelled, 3 with no event")
    press(page, "f Enter")
    expect(page.locator("#command")).to_be_visible()
    expect(page.locator("#command")).to_have_text(f"eventdet detect FILE --model {tmp_path}/model")
    assert (tmp_path / "model" / "config.cfg").exists()


def test_the_mouse_in_a_narrow_window(page, labels):
    page.set_viewport_size({"width": 340, "height": 640})
    page.locator(".tag").get_by_text("Hiring").click()
    word(page, "walked").drag_to(word(page, "out"))
    page.locator(".type").get_by_text("Lawsuit", exact=True).click()
    word(page, "Acme").click()
    word(page, "staff").drag_to(word(page, "laid"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.locator("#accept").click()
    expect(page.locator("#total")).to_contain_text("1 labelled")
    assert marked(labels) == [
        ("Acme", "Lawsuit"),
        ("laid off staff", "Layoff"),
        ("walked out", "Lawsuit"),
    ]


def test_text_stays_text_and_types_past_nine_have_keys(page, labels):
    expect(page.locator("#before")).to_contain_text(MARKUP)
    for number, name in enumerate(["A", "B", "C", MARKUP], 7):
        press(page, "t")
        page.keyboard.insert_text(name)
        press(page, "Enter")
        expect(page.locator(".type")).to_have_count(number)
    press(page, "ArrowUp ArrowUp 1 0")
    expect(page.locator(".tag").first).to_have_text(MARKUP)
    press(page, "k")
    page.keyboard.insert_text("robot")
    press(page, "Enter")
    expect(page.locator("mark").last).to_have_text(f"robots{MARKUP}")
    send(page, "Enter")
    expect(page.locator("#sentence")).to_contain_text("<b>Acme</b>")
    assert page.locator("img, #card b").count() == 0
    assert marked(labels)[0] == ("laid off", MARKUP)


def test_the_page_stays_put_if_an_answer_is_not_saved(page, server, labels):
    server.stop()
    send(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("nothing more is saved")
    expect(page.locator("#sentence")).to_contain_text("robots")
    assert not labels.exists()
