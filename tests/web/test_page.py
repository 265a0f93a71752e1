"""The three flows in Chromium. Any script error, policy violation or request to another address fails a test."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.web_common import chromium
from benchmarks.web_library import fill_index
from taalash.audio import write_audio
from taalash.library import Library
from taalash.theory.vocabulary import known_names
from tests.web.conftest import MARKUP, ids, post, serving

PHONE = {"width": 360, "height": 740}
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser(music):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    microphone = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={music / 'dance0.wav'}"]
    with chromium(*microphone) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    context = browser.new_context(permissions=["microphone"])
    faults = []

    def opened(client, name):
        home = str(client.base_url).rstrip("/")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(home) or faults.append(sent.url))
        page.goto(f"{home}/#{name}")
        expect(page.locator("#version")).to_contain_text("taalash")
        return page

    yield opened
    context.close()
    assert not faults


def press(page, control, key="Enter"):
    """Reach a control with Tab alone, and press a key on it."""
    expect(control).to_be_visible()
    for _ in range(120):
        if control.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def expect_playing(page):
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", re.compile("[1-9]"))


def expect_to_fit_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_tala_is_shown_and_its_wheel_follows_the_playback(visit, client, music, theka):
    page = visit(client, "identify")
    with page.expect_file_chooser() as chooser:
        press(page, page.get_by_role("button", name="Choose files"))
    chooser.value.set_files(music / "theka.aiff")
    expect(page.locator("#tala .verdict")).to_have_text("jhaptaal")
    expect(page.locator(".wheel .bol")).to_have_text(["dhi", "na", "dhi", "dhi", "na", "ti", "na", "dhi", "dhi", "na"])
    expect(page.locator(".wheel .tali .number")).to_have_text(["1", "3", "8"])
    expect(page.locator(".wheel .khali .number")).to_have_text(["6"])

    press(page, page.get_by_role("slider"), "Space")  # no browser but Safari plays AIFF as it is
    expect_playing(page)
    page.keyboard.press("Space")
    slider, rims = page.get_by_role("slider"), set()
    for matra in (1, 6):
        middle = theka.sam_times[2] + (matra - 0.5) * 60 / 150
        slider.click(position={"x": middle / 20 * slider.bounding_box()["width"], "y": 30})
        expect(page.locator(".wheel .now .number")).to_have_text(str(matra))
        rims.add(page.locator(".wheel > g").first.get_attribute("transform"))
    expect(page.locator(".wheel .gesture")).to_have_text("wave")
    assert len(rims) == 2

    inked = slider.evaluate(
        "c => [...c.getContext('2d').getImageData(0, 4, c.width, 1).data].filter((_, i) => i % 4 == 3)"
    )
    dots = np.flatnonzero(np.diff(np.array(inked) > 0, prepend=False))[::2] + 3
    assert dots / len(inked) * 20 == pytest.approx(theka.sam_times, abs=0.1)
    expect_to_fit_a_phone(page)


def test_dropped_files_are_answered_in_plain_words(visit, client, music, tmp_path):
    write_audio(tmp_path / "silence.wav", np.zeros(32_000, np.float32), 16_000)
    page = visit(client, "library")
    files = [music / f"{MARKUP}.wav", tmp_path / "silence.wav", music / "broken.mp3"]
    dropped = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) transfer.items.add(new File([Uint8Array.fromHex(text)], name));
            return transfer;
        }""",
        [[file.name, file.read_bytes().hex()] for file in files],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator("#answer-name")).to_have_text(f"{MARKUP}.wav")
    expect(page.locator("#genre .scores li")).to_have_count(5)
    expect(page.get_by_role("group", name="Genre timeline").get_by_role("button").last).to_be_visible()
    assert page.locator("main img").count() == 0
    page.get_by_role("button", name="silence.wav").click()
    expect(page.locator("#genre .verdict")).to_have_text("Not music")
    page.get_by_role("button", name="broken.mp3").click()
    expect(page.locator("#genre")).to_contain_text("It is not audio in a known format")


def test_a_doubt_is_said_as_one_and_a_guessed_tala_is_drawn_only_on_request(visit, client, music):
    def doubtful(route):
        row = post(client, route.request.url, music / "theka.aiff").json()
        doubt = {"status": "unsure", "label": None, "reason": "too few cycles are heard"}
        route.fulfill(json=row | doubt | {"sections": [section | doubt for section in row["sections"]]})

    page = visit(client, "identify")
    page.route(re.compile("/api/(classify|tala)"), doubtful)
    page.locator("#files").set_input_files(music / "theka.aiff")
    expect(page.locator(".verdict")).to_have_text(["Not sure", "Not sure"])
    expect(page.locator("#tala")).to_contain_text("Too few cycles are heard.")
    expect(page.locator(".wheel")).to_have_count(0)
    page.get_by_role("button", name="Show the nearest, jhaptaal").click()
    expect(page.locator(".wheel")).to_be_visible()


def test_a_recording_from_the_microphone_is_answered_and_plays(visit, client):
    page = visit(client, "identify")
    page.get_by_role("button", name="Record").click()
    page.get_by_role("button", name=re.compile("Stop 0:0[3-9]")).click()
    expect(page.locator("#answer-name")).to_contain_text("Recorded at")
    expect(page.locator("#genre .scores li")).to_have_count(5)
    page.get_by_role("button", name="Play").click()
    expect_playing(page)


def test_the_library_is_searched_played_and_saved(visit, client, music):
    page = visit(client, "library")
    titles = page.locator("#tracks .titles > :first-child")
    expect(titles).to_have_count(11)
    expect(titles.first).to_have_text(f"{MARKUP}.wav")
    press(page, page.get_by_role("button", name="Play theka.aiff"))
    expect_playing(page)
    expect_to_fit_a_phone(page)

    page.get_by_label("Search").fill("KEYBOARD0")
    expect(titles).to_have_text(["keyboard0.wav"])
    press(page, page.get_by_role("button", name="Similar to keyboard0.wav"))
    expect(page.locator("#found")).to_contain_text("like keyboard0.wav")
    shown = titles.all_text_contents()
    assert sorted(shown[:3]) == ["keyboard1.wav", "keyboard2.wav", "keyboard3.wav"]
    with page.expect_download() as saving:
        press(page, page.get_by_role("link", name="Save as playlist"))
    assert saving.value.path().read_text().splitlines()[2::2] == [str(music / name) for name in shown]

    page.get_by_role("link", name="Identify keyboard1.wav").click()
    expect(page.locator("#genre .scores li")).to_have_count(5)


def test_long_lists_are_paged_without_missing_a_track(visit, tmp_path):
    fill_index(library := Library(tmp_path), 120)
    doubtful = library.least_certain(limit=24)
    with serving(library) as client:
        page = visit(client, "library")
        for count in (50, 50, 20):
            expect(page.locator("#tracks li")).to_have_count(count)
            shown = page.locator("#page").input_value()
            page.get_by_role("button", name="Next").dispatch_event("click")
            expect(page.locator("#page")).to_have_value(str(min(3, int(shown) + 1)))
        page.get_by_role("combobox", name="Genre").select_option("thumri")
        expect(page.locator("#tracks .tag")).to_have_text(["thumri"] * 2)

        page.get_by_role("link", name="Teach").click()
        expect(page.locator("#pupil-name")).to_have_text(doubtful[0].title)
        expect(page.locator("#teach-player")).to_contain_text("file is gone")
        for place in range(23):
            page.keyboard.press("ArrowRight" if place % 3 else "2")
        expect(page.locator("#pupil-name")).to_have_text(doubtful[23].title)
    assert [library.get(track.id).given_label for track in doubtful[:21]] == ["chaiti", None, None] * 7


def test_a_model_is_taught_by_keyboard_and_used(visit, library, music):
    doubtful = [track.path.rpartition("/")[2] for track in library.least_certain()]
    with serving(library) as client:
        page = visit(client, "teach")
        expect(page.locator("#labels bdi")).to_have_text([*known_names("form"), "none of these"])
        expect(page.locator("#pupil-name")).to_have_text(doubtful[0])
        page.keyboard.press("Space")
        expect_playing(page)

        page.get_by_label("Another label").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#labels bdi").nth(11)).to_have_text(MARKUP)
        assert page.locator("main img").count() == 0
        page.keyboard.press("ArrowLeft")
        for name in doubtful:  # without waiting for the page, as a quick hand would
            page.keyboard.press({"d": "1", "k": "q"}.get(name[0], "ArrowRight"))
        expect(page.locator("#queue-end")).to_be_visible()
        given = {name: library.get(number).given_label for name, number in ids(library).items()}
        assert {given[f"dance{n}.wav"] for n in range(4)} == {"bhajan"}
        assert {given[f"keyboard{n}.wav"] for n in range(4)} == {"thumri"}

        press(page, page.get_by_role("button", name="Train a model"))
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator("#models")).to_contain_text("right on 8 held-out recordings")
        with page.expect_popup() as report:
            press(page, page.get_by_role("link", name="Read the report"))
        expect(report.value.get_by_role("heading", name="Confusion matrix")).to_be_visible()
        report.value.close()
        press(page, page.get_by_role("button", name="Use taught-"))
        expect(page.locator("#job-outcome")).to_contain_text("now use taught-")
        expect_to_fit_a_phone(page)

        page.get_by_role("link", name="Identify", exact=True).click()
        page.locator("#files").set_input_files(music / f"{MARKUP}.wav")
        expect(page.locator("#genre .scores .name")).to_have_text(["bhajan", "thumri"])
