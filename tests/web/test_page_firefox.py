"""The main flows in Firefox. Playwright drives only its own build, so this speaks Marionette: JSON on a socket."""

import json
import shutil
import socket
import subprocess
from contextlib import suppress

import mutagen
import psutil
import pytest

from tests.web.conftest import eventually, serving
from tests.web.lesson import PLAYED, SECONDS, assert_wheel_follows_sound

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {"marionette.port": 0, "media.autoplay.default": 0, "fission.autostart": False, "dom.ipc.processCount": 1}
PREFERENCES["media.cubeb.force_mock_context"] = True  # in place of a sound card


class Firefox:
    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()
        self.ask("NewSession", unhandledPromptBehavior="ignore")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or pytest.fail("Firefox has gone"), b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def run(self, script, *arguments):
        return self.ask("ExecuteScript", script=script, args=arguments)

    def wait_for(self, selector, text=""):
        """The first element that is shown and holds the text."""
        script = """const [selector, text] = arguments, all = [...document.querySelectorAll(selector)];
            return all.find(one => (one.checkVisibility() || one.type == "file") && one.textContent.includes(text))"""
        [element] = eventually(lambda: self.run(script, selector, text), 45).values()
        return element

    def click(self, selector, text=""):
        self.ask("ElementClick", id=self.wait_for(selector, text))

    def type(self, selector, text):
        self.ask("ElementSendKeys", id=self.wait_for(selector), text=text)


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("needs Firefox")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(pair)[1:-1]});" for pair in PREFERENCES.items()))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = eventually(lambda: (file := profile / "MarionetteActivePort").exists() and file.read_text())
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                yield Firefox(connection)
        finally:
            for started in (*psutil.Process(process.pid).children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    started.kill()


def test_a_tala_is_named_and_a_library_played_labelled_and_tagged(firefox, collection, lesson):
    library, folder = collection
    with serving(library) as client:
        firefox.ask("Navigate", url=str(client.base_url))
        firefox.wait_for("#version", "taalash")
        firefox.type("#files", str(lesson[0]))
        firefox.wait_for("#tala .verdict", "teentaal")
        eventually(lambda: firefox.run("return document.querySelector('#identify-player audio').readyState > 1"))
        firefox.click("#identify-player canvas")  # in its middle
        assert_wheel_follows_sound(lesson, *firefox.run(f"return ({PLAYED})({SECONDS / 2})"))

        firefox.click("[data-page=library]")
        firefox.wait_for("#found", "7 tracks")
        firefox.type("[name=text]", '"loud song 2"')
        firefox.wait_for("#found", "1 track")
        firefox.ask("Refresh")
        firefox.wait_for("#found", "1 track")
        firefox.click("#tracks .play")
        firefox.wait_for('#library-player [aria-valuenow]:not([aria-valuenow="0"])')
        assert firefox.run("return document.querySelector('#library-player audio').src").endswith("exact=true")

        firefox.click("#tracks a", "Label")
        firefox.wait_for("#pupil-name", "Loud song 2")
        firefox.type("#vocabulary", "9")  # a list that has the focus
        firefox.wait_for("#saved", "Saved: qawwali")
        firefox.click("#accept-all")
        firefox.wait_for("#label-total", "5 recordings under 2 labels")

        firefox.click("[data-page=library]")
        firefox.wait_for("#tracks .tag", "qawwali")
        firefox.click("#open-tags")
        firefox.wait_for("#write-tags", "Write to 1 file")
        firefox.click("#write-tags")
        firefox.ask("AcceptAlert")
        firefox.wait_for("#tag-outcome", "1 file written")
        assert firefox.run("return document.querySelector('#trouble').textContent") == ""
    assert mutagen.File(folder / "Loud" / "2.mp3")["TCON"] == "qawwali"
