"""Raw MSTAR radar chips."""

import math
import re
from typing import BinaryIO

import numpy as np

from ...core.checks import check_pixels
from .frames import Frames, Picture

MARK = b"[PhoenixHeader"


def open_mstar(file: BinaryIO, name: str) -> Frames:
    """The magnitude plane, which follows a text header and any native one."""
    header = file.read(8192).partition(b"[EndofPhoenixHeader]")[0].decode("latin-1")
    fields = {key: int(value) for key, value in re.findall(r"(\w+)= *(\d+)\s", header)}
    shape = fields["NumberOfRows"], fields["NumberOfColumns"]
    check_pixels(shape, name)
    file.seek(fields["PhoenixHeaderLength"] + fields.get("native_header_length", 0))
    magnitude, _ = np.frombuffer(file.read(8 * math.prod(shape)), ">f4").reshape(2, *shape)
    return Frames(1, lambda _: Picture(magnitude))
