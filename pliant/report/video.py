"""Pictures (row, column, 3) written as a video file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pliant.arrays import Array

SIZE = (720, 480)
RATE_HZ = 25
_PALETTE_SAMPLES = 3
"""Later pictures that, with the first, decide a GIF's colours."""


def write_mp4(path: Path, pictures: Iterable[Array]) -> None:
    """H.264, which browsers play."""
    import av

    with av.open(str(path), "w", options={"movflags": "faststart"}) as file:
        stream = file.add_stream("h264", RATE_HZ, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height = SIZE
        stream.pix_fmt = "yuv420p"
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode())  # what the encoder has held back


def write_gif(path: Path, pictures: Iterable[Array]) -> None:
    """Every frame has the same colours, so that only what moves is stored."""
    from PIL import Image

    first, *rest = (Image.fromarray(picture) for picture in pictures)
    samples = [first, *rest[:: len(rest) // _PALETTE_SAMPLES + 1]]
    side_by_side = Image.fromarray(np.hstack([np.asarray(sample) for sample in samples]))
    palette = side_by_side.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in (first, *rest))
    first.save(path, save_all=True, append_images=rest, duration=1000 // RATE_HZ, loop=0)
