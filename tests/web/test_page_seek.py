"""Seeking in an MP3 of variable bit rate, in Chromium."""

from playwright.sync_api import expect

from taalash.library import Library
from tests.web.browsing import seek
from tests.web.conftest import MODEL, serving
from tests.web.lesson import PLAYED, SECONDS, TARGET, assert_wheel_follows_sound


def test_after_a_seek_the_wheel_shows_the_matra_that_sounds(visit, lesson, tmp_path):
    (library := Library(tmp_path)).scan(lesson[0], MODEL)
    with serving(library) as client:
        for address in ("identify", "identify/1"):  # as an upload, and as a track
            page = visit(client, address)
            if address == "identify":
                page.locator("#files").set_input_files(lesson[0])
            expect(page.locator(".wheel")).to_be_visible()
            page.wait_for_function("() => document.querySelector('#identify-player audio').readyState > 1")
            seek(page, TARGET, SECONDS)
            assert_wheel_follows_sound(lesson, *page.evaluate(PLAYED, TARGET))
            page.close()
