"""`quad-mj view`."""

from pathlib import Path

import numpy as np

from quad_mj.commands import terminal
from quad_mj.common import QuadError, components, files
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs.config import changes_of
from quad_mj.runs.run import Run
from quad_mj.tasks import Flight
from quad_mj.viewer import screens
from quad_mj.viewer.playback import SPEED_RANGE, Live, Playback, Recording
from quad_mj.viewer.stage import COLOURS, Stage


def run(
    controllers: list[str],
    live: bool,
    video: Path | None,
    speed: float | None,
    span: tuple[float, float] | None,
    size: tuple[int, int] | None,
    force: bool,
    trust_code: bool,
    config_dir: Path | None,
) -> None:
    names = [word for word in controllers if "=" not in word or Path(word).exists()]
    changes = changes_of([word for word in controllers if word not in names])
    if not 1 <= len(names) <= len(COLOURS):
        raise QuadError(f"at least one and at most {len(COLOURS)} controllers can fly together")
    if speed is not None and not SPEED_RANGE[0] <= speed <= SPEED_RANGE[1]:
        raise QuadError(f"--speed must be between {SPEED_RANGE[0]:.3f} and {SPEED_RANGE[1]}")
    if live and (video or span):
        raise QuadError("--live flies in a window, so it takes no --video or --span")
    if video and video.suffix.lower() not in (".mp4", ".gif"):
        raise QuadError(f"{video}: a video's name must end in .mp4 or .gif")
    files.make_way([video] if video else [], force)
    if size and video is None:
        raise QuadError("--size is that of a video: add --video FILE")

    saved = {} if live or changes else _saved_flights(names, trust_code)
    flown = {
        name: Evaluation(name, changes, (), trust_code, config_dir)
        for name in names
        if name not in saved
    }
    kinds = {run.settings.task.fleet.pinned for run, _ in saved.values()}
    pinned, *others = kinds | {each.task.fleet.pinned for each in flown.values()}
    if others:
        raise QuadError("rate controllers and free-flight controllers cannot fly together")
    if video is None:
        screens.require_window()
    crafts = {n: saved[n][0].mjcf if n in saved else flown[n].conditions.mjcf for n in names}
    for name, craft in crafts.items():
        terminal.print_verdict(craft, f"{name}: " * (len(crafts) > 1))
    for each in flown.values():
        for warning in each.benchmark.warnings(each.conditions.airframe):
            print(warning, flush=True)
    flights = [] if live else [saved[n][1] if n in saved else flown[n].flight for n in names]

    lines = [flight["pos"] for flight in flights] or [_path(each) for each in flown.values()]
    stage = Stage(crafts, pinned, min(line[:, 2].min() for line in lines))
    source = Live(list(flown.values()), stage.arm) if live else Recording(flights, stage.arm)
    start, end = span or (0, source.duration)
    if not 0 <= start < min(end, source.duration):
        raise QuadError(f"--span must run forwards, within the flight's {source.duration:.3g} s")
    playback = Playback(source.dt, start, min(end, source.duration), speed or 1.0)
    if video and isinstance(source, Recording):
        screens.write_video(video, stage, source, playback, size)
        print(f"Wrote {video}")
    else:
        screens.play(stage, source, playback)


def _path(evaluation: Evaluation) -> np.ndarray:
    controller = evaluation.controllers[evaluation.label]
    return evaluation.benchmark.example(controller, evaluation.conditions).path_of(0)


def _saved_flights(names: list[str], trust_code: bool) -> dict[str, tuple[Run, Flight]]:
    """A shipped controller has no recording, to keep the package small."""
    runs = {n: Run.find(n, trust_code) for n in names if not components.is_code_name(n)}
    return {name: (run, flight) for name, run in runs.items() if (flight := run.flight)}
