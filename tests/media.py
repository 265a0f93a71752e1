"""Writing test audio in any format, through the FFmpeg inside PyAV."""

import av
import numpy as np
import soxr

LAYOUTS = {1: "mono", 2: "stereo", 3: "2.1", 4: "quad", 6: "5.1", 8: "7.1"}


def save(path, samples, rate, codec=None, *, container=None, to_rate=None, options=None, tags=None, bit_rate=None):
    """Write (frames,) or (channels, frames) samples."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as raw, av.open(raw, "w", format=container, options=options or {}) as file:
        file.metadata.update(tags or {})
        stream = add_audio(file, samples, to_rate or rate, codec, bit_rate)
        feed(file, stream, samples, rate)
    return path


def add_audio(file, samples, rate, codec=None, bit_rate=None):
    channels = len(np.atleast_2d(samples))
    stream = file.add_stream(codec or file.default_audio_codec, rate=rate, layout=LAYOUTS[channels])
    stream.codec_context.bit_rate = bit_rate or 64_000 * channels
    stream.codec_context.options = {"strict": "experimental"}
    return stream


def feed(file, stream, samples, rate):
    frames = np.atleast_2d(samples).T
    if stream.codec_context.rate != rate:
        frames = soxr.resample(frames, rate, stream.codec_context.rate)
    for start in range(0, len(frames), 4096):
        packed = np.ascontiguousarray(frames[start : start + 4096], np.float32).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=stream.codec_context.layout.name)
        frame.sample_rate, frame.pts = stream.codec_context.rate, start
        file.mux(stream.encode(frame))
    file.mux(stream.encode(None))


def save_with_picture(path, tracks, rate, codec, *, default=0, cover=False, pictures=1, options=None):
    """A video, or a cover picture, followed by one audio stream for each of `tracks`."""
    with av.open(str(path), "w", options={"max_interleave_delta": "0", **(options or {})}) as file:
        video = file.add_stream("mjpeg" if cover else "mpeg4", rate=1)
        video.codec_context.width = video.codec_context.height = 32
        video.codec_context.pix_fmt = "yuvj420p" if cover else "yuv420p"
        if cover:
            video.disposition = av.stream.Disposition.attached_pic.value
        streams = [add_audio(file, samples, rate, codec) for samples in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition.default.value if number == default else 0
        picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
        for second in range(pictures):
            picture.pts = second
            file.mux(video.encode(picture))
        file.mux(video.encode(None))
        for stream, samples in zip(streams, tracks, strict=True):
            feed(file, stream, samples, rate)
    return path


def remux(source, path, *, options=None, tags=None):
    """The same packets in the container that `path` names."""
    with av.open(str(source)) as given, av.open(str(path), "w", options=options or {}) as file:
        file.metadata.update(tags or {})
        stream = file.add_stream_from_template(given.streams.audio[0])
        for packet in given.demux(audio=0):
            if packet.size:
                packet.stream = stream
                file.mux(packet)
    return path


def noise(seconds, rate, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)).astype(np.float32)
