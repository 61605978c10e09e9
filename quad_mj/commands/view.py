"""`quad-mj view`."""

from pathlib import Path

from quad_mj import folders
from quad_mj.analysis import benchmark
from quad_mj.control.controller import Controller
from quad_mj.errors import QuadError
from quad_mj.runs import Run
from quad_mj.tasks.rig import Flight
from quad_mj.training.rivals import conditions_of
from quad_mj.viewer import opengl, window
from quad_mj.viewer.playback import SPEED_RANGE, Playback
from quad_mj.viewer.sources import Live, Recording
from quad_mj.viewer.stage import COLOURS, Stage


def run(
    controllers: list[str],
    live: bool,
    video: Path | None,
    speed: float | None,
    span: tuple[float, float] | None,
    size: tuple[int, int] | None,
    force: bool,
) -> None:
    runs = {name: Run.find(name) for name in controllers}
    task, *others = {each.settings.task.name for each in runs.values()}
    if others:
        raise QuadError("rate and spiral controllers cannot fly together")
    if len(runs) > len(COLOURS):
        raise QuadError(f"at most {len(COLOURS)} controllers can fly together")
    if speed is not None and not SPEED_RANGE[0] <= speed <= SPEED_RANGE[1]:
        raise QuadError(f"--speed must be between {SPEED_RANGE[0]:.3f} and {SPEED_RANGE[1]}")
    if live and (video or span):
        raise QuadError("--live flies in a window, so it takes no --video or --span")
    if video is None:
        opengl.require_window()
    elif video.suffix.lower() in (".mp4", ".gif"):
        folders.make_way([video], force)
    else:
        raise QuadError(f"{video}: a video's name must end in .mp4 or .gif")

    flights = [] if live else [_flight(each) for each in runs.values()]
    lowest = min((flight["pos"][:, 2].min() for flight in flights), default=0)
    stage = Stage({name: each.mjcf for name, each in runs.items()}, task, lowest)
    flyers = [(_controller(each), conditions_of(each)) for each in runs.values() if live]
    source = Live(flyers, stage.arm) if live else Recording(flights, stage.arm)
    start, end = span or (0, source.duration)
    if not 0 <= start < min(end, source.duration):
        raise QuadError(f"--span must run forwards, within the flight's {source.duration:.3g} s")
    playback = Playback(source.dt, start, min(end, source.duration), speed or 1.0)
    if video and isinstance(source, Recording):
        from quad_mj.viewer.video import write

        write(video, stage, source, playback, size)
        print(f"Wrote {video}")
    else:
        window.play(stage, source, playback)


def _controller(run: Run) -> Controller:
    return Controller.load(run.finished_controller)


def _flight(run: Run) -> Flight:
    """A shipped controller has no recording, to keep the package small, so it flies now."""
    return run.flight or benchmark.record(_controller(run), conditions_of(run))
