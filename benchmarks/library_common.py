"""What the library's benchmarks share: many distinct files made quickly, and libraries that start empty."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from benchmarks.common import fresh_home
from taalash.core.storage import replacing


def recut(source: Path, target: Path, start: float, share: float = 1.0) -> None:
    """Copy a `share` of an MP3's frames, from the share `start` on and round the end, without encoding them again."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as old, replacing(target) as scratch, av.open(str(scratch), "w", format="mp3") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        packets = [packet for packet in old.demux(audio=0) if packet.size]
        first, step = int(start * len(packets)), packets[1].duration
        for number, packet in enumerate((packets[first:] + packets[:first])[: int(share * len(packets))]):
            packet.pts = packet.dts = number * step
            packet.stream = stream
            new.mux(packet)


@contextmanager
def empty_home(within: Path | None = None) -> Iterator[str]:
    """A `TAALASH_HOME` that holds nothing but the encoder."""
    with tempfile.TemporaryDirectory(dir=within) as home:
        yield str(fresh_home(home))
