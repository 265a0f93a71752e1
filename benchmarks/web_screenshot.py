"""Make the README's picture of the page, from a synthesised recital.

python -m benchmarks.web_screenshot
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.common import fresh_home
from benchmarks.web_common import chromium, served
from recipes.tala.melody import synthesise_melody
from taalash.audio import write_audio
from taalash.tala.drums import RATE
from taalash.tala.render import render_theka

TARGET = Path("docs/images/identify.png")


def recital(path: Path) -> Path:
    alap = synthesise_melody(14, np.random.default_rng(1))
    slow = render_theka("jhaptaal", matras_per_minute=110, seconds=34, seed=5)
    fast = render_theka("teentaal", matras_per_minute=240, seconds=24, seed=5)
    write_audio(path, np.concatenate([0.3 * alap / np.abs(alap).max(), slow.samples, fast.samples]), RATE)
    return path


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        served(fresh_home(Path(folder))) as (client, _),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1120, "height": 700})
        page.goto(str(client.base_url))
        page.locator("#files").set_input_files(recital(Path(folder, "synthesised-recital.flac")))
        expect(page.locator(".wheel")).to_be_visible(timeout=60_000)
        slider = page.get_by_role("slider")
        slider.click(position={"x": 0.4575 * slider.bounding_box()["width"], "y": 30})
        expect(page.locator(".wheel .now")).to_be_visible()
        height = page.locator("footer").bounding_box()["y"] + 24
        picture = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1120, "height": height})
    TARGET.parent.mkdir(exist_ok=True)
    Image.open(io.BytesIO(picture)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
