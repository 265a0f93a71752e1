"""Files of each format that can be tagged, and readers that share no code with taalash's writers."""

import json
import shutil
import subprocess

import av
import mutagen
import numpy as np
import pytest
from mutagen import asf, flac, id3, mp4

FORMATS = {
    "mp3": ("mp3", "libmp3lame"),
    "flac": ("flac", "flac"),
    "ogg": ("ogg", "vorbis"),
    "opus": ("ogg", "libopus"),
    "m4a": ("ipod", "aac"),
    "wav": ("wav", "pcm_s16le"),
    "aiff": ("aiff", "pcm_s16be"),
    "wma": ("asf", "wmav2"),
}
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20


def encode(path, samples, rate, **metadata):
    container, codec = FORMATS[path.suffix[1:]]
    with av.open(str(path), "w", format=container) as file:
        file.metadata.update(metadata)
        stream = file.add_stream(codec, rate=48_000, layout="stereo", options={"strict": "experimental"})
        stream.bit_rate = 128_000
        frame = av.AudioFrame.from_ndarray(np.stack([samples, samples]), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def packets(path):
    with av.open(str(path), metadata_errors="replace") as file:
        return b"".join(bytes(packet) for packet in file.demux(audio=0))


def ffprobe(path):
    if not shutil.which("ffprobe"):
        pytest.skip("needs ffprobe")
    command = ["ffprobe", "-v", "quiet", "-of", "json", "-show_format", "-show_streams", "-select_streams", "a", path]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {
        key.lower(): text for part in (*found["streams"], found["format"]) for key, text in part.get("tags", {}).items()
    }


def opened(path):
    file = mutagen.File(path)
    if file.tags is None:
        file.add_tags()
    return file


def _genre_key(file):
    keys = {mp4.MP4Tags: "©gen", asf.ASFTags: "WM/Genre"}
    return "TCON" if isinstance(file.tags, id3.ID3) else keys.get(type(file.tags), "genre")


def genres(path):
    file = opened(path)
    held = file.tags.get(_genre_key(file), [])
    return [str(genre).strip() for genre in getattr(held, "genres", held)]


def set_genres(path, values):
    file = opened(path)
    key = _genre_key(file)
    file.tags[key] = id3.TCON(encoding=3, text=values) if key == "TCON" else values
    file.save()


def all_tags(path):
    file = opened(path)
    pictures = [picture.write() for picture in getattr(file, "pictures", ())]
    return {repr(tag) for tag in (*file.tags.items(), *getattr(file.tags, "unknown_frames", ()), *pictures)}


def decorate(path):
    """Add lyrics, a rating, cover art and a tag that no program knows."""
    file = opened(path)
    if isinstance(file.tags, id3.ID3):
        file.tags.add(id3.USLT(encoding=3, lang="hin", text="बाबुल मोरा\nनैहर"))
        file.tags.add(id3.POPM(email="me", rating=196, count=7))
        file.tags.add(id3.APIC(mime="image/png", type=3, data=PICTURE))
        file.tags.add(id3.TXXX(encoding=3, desc="RAGA", text=["Bhairavi", "Pilu"]))
        file.tags.unknown_frames.append(b"XYZW\0\0\0\5\0\0hello")
        file.tags._unknown_v2_version = 4
    elif isinstance(file, mp4.MP4):
        file.tags.update({"©lyr": ["बाबुल"], "rtng": [2], "covr": [mp4.MP4Cover(PICTURE)], "----:org.me:x": [b"\xff"]})
    elif isinstance(file, asf.ASF):
        file.tags.update({"WM/Lyrics": ["बाबुल"], "WM/SharedUserRating": [75], "WM/Picture": [PICTURE], "X": [True]})
    else:
        file.tags.update({"LYRICS": ["बाबुल\nमोरा"], "RATING": ["80"], "RAGA": ["Bhairavi", "Pilu"]})
        if isinstance(file, flac.FLAC):
            picture = flac.Picture()
            picture.data = PICTURE
            file.add_picture(picture)
    file.save()
