"""Videos."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import numpy as np

from ...core.checks import check_pixels
from ..access import optional_module
from .frames import MAX_FRAMES, Frames, Picture

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")

# Playlists are left out, since they would open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,avi,matroska"}
_FURTHEST_WITHOUT_SEEKING = 30


def open_video(file: BinaryIO, name: str, closing: ExitStack) -> Frames:
    """A video's frames. Reading them in order decodes each once."""
    av = optional_module("av", name)
    container = closing.enter_context(av.open(file, "r", container_options=_OPTIONS))
    if not container.streams.video:
        raise ValueError(f"{name} holds no video; give a file with pictures in it.")
    stream = container.streams.video[0]
    if (codec := stream.codec_context) is None:
        raise ValueError(f"{name} has a codec that is not read; export it as H.264.")
    check_pixels((codec.height, codec.width), name)
    packets = (p for p in container.demux(stream) if p.size and not p.is_discard)
    stamps = [packet.pts for packet in itertools.islice(packets, MAX_FRAMES + 1)]
    # AVI keeps no times for frames that are stored out of order, so they are counted instead.
    is_counted = None in stamps or (container.format.name == "avi" and codec.has_b_frames)
    times = [] if is_counted else sorted(stamps)
    following, frames = len(stamps), iter(())

    def frames_from(index: int) -> Iterator[Any]:
        container.seek(times[index] if times else 0, stream=stream)
        decoded = container.decode(stream)
        if times:
            return (frame for frame in decoded if frame.pts >= times[index])
        return itertools.islice(decoded, index, None)

    def read(index: int) -> Picture:
        nonlocal following, frames
        skipped, following = index - following, len(stamps)  # After an error, seek afresh.
        if skipped < 0 or (times and skipped > _FURTHEST_WITHOUT_SEEKING):
            skipped, frames = 0, frames_from(index)
        frame = next(itertools.islice(frames, skipped, None), None)
        if frame is None or (times and frame.pts != times[index]):
            raise ValueError(f"its frame {index} is missing")
        following = index + 1
        is_grey = frame.format.name.startswith("gray")
        pixels = frame.to_ndarray(format="gray16le" if is_grey else "rgb24")
        return Picture(np.rot90(pixels, round(frame.rotation / 90)), is_rgb=True)

    return Frames(len(stamps), read)
