"""A recording as an MP4 or a GIF."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import IO

import av
import numpy as np
from PIL import Image
from rich.progress import track

from quad_mj.common import files
from quad_mj.common.errors import QuadError
from quad_mj.viewer.playback import Playback, Recording
from quad_mj.viewer.screens import Offscreen
from quad_mj.viewer.stage import Stage

FPS = {".mp4": 30, ".gif": 12.5}
SIZE = {".mp4": (960, 540), ".gif": (640, 360)}
MOST_PIXELS = {".mp4": 1e11, ".gif": 1e9}  # a GIF is built in memory


def write(
    path: Path, stage: Stage, recording: Recording, playback: Playback, size: tuple[int, int] | None
) -> None:
    kind = path.suffix.lower()
    width, height = size or SIZE[kind]
    if not all(16 <= side <= 4096 and side % 2 == 0 for side in (width, height)):
        raise QuadError("--size takes two even numbers from 16 to 4096")
    times = np.arange(playback.start, playback.end, playback.speed / FPS[kind])
    if len(times) * width * height > MOST_PIXELS[kind]:
        raise QuadError(f"{len(times):,} frames are too many for a {kind}: use --span or --speed")

    with closing(Offscreen(stage, width, height)) as screen, files.atomic(path) as file:

        def picture(time: float) -> np.ndarray:
            stage.show(recording.moments(time))
            return screen.picture(stage.captions(time) | {"playback": playback.caption})

        pictures = map(picture, track(times, "Rendering", transient=True))
        if kind == ".gif":
            _write_gif(file, pictures)
        else:
            _write_mp4(file, pictures, width, height)


def _write_gif(file: IO[bytes], pictures: Iterable[np.ndarray]) -> None:
    first, *rest = (Image.fromarray(p).quantize(32, Image.Quantize.FASTOCTREE) for p in pictures)
    first.save(file, "GIF", save_all=True, append_images=rest, duration=1000 / FPS[".gif"], loop=0)


def _write_mp4(file: IO[bytes], pictures: Iterable[np.ndarray], width: int, height: int) -> None:
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream(
            "libx264", rate=int(FPS[".mp4"]), options={"preset": "veryfast"}
        )
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
