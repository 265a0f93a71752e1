"""Playlists."""

from collections.abc import Iterable
from pathlib import Path

from taalash.core.text import printable
from taalash.library.track import Track


def m3u8(tracks: Iterable[Track]) -> str:
    """An extended M3U playlist, to be saved as UTF-8. A path that no line can hold is written as a `file:` URL."""
    lines = ["#EXTM3U"]
    for track in tracks:
        path = Path(track.path)
        name = " - ".join(filter(None, (track.artist, track.title or path.stem)))
        lines.append(f"#EXTINF:{round(track.duration) if track.duration else -1},{printable(name)}")
        lines.append(track.path if printable(track.path).strip() == track.path else path.as_uri())
    return "\n".join(lines) + "\n"
