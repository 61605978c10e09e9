"""`quad-mj view`."""

from pathlib import Path
from typing import Any

from quad_mj.commands import terminal
from quad_mj.common import QuadError, components, files
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs.config import changes_of
from quad_mj.runs.run import Run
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
    if video and video.suffix.lower() not in screens.VIDEOS:
        raise QuadError(f"{video}: a video's name must end in .mp4 or .gif")
    files.make_way([video] if video else [], force)
    if size and video is None:
        raise QuadError("--size is that of a video: add --video FILE")

    shown: dict[str, Any] = {}
    for name in names:  # a shipped run holds no flight, to keep the package small
        is_flown = live or changes or components.is_code_name(name)
        if is_flown or not shown.setdefault(name, Run.find(name, trust_code)).flight:
            shown[name] = Evaluation(name, changes, (), trust_code, config_dir)
    pinned, *others = {each.settings.task.fleet.pinned for each in shown.values()}
    if others:
        raise QuadError("rate controllers and free-flight controllers cannot fly together")
    if video is None:
        screens.require_window()
    crafts = {name: each.conditions.mjcf for name, each in shown.items()}
    for name, craft in crafts.items():
        terminal.print_verdict(craft, f"{name}: " * (len(crafts) > 1))
    flown = [each for each in shown.values() if isinstance(each, Evaluation)]
    for warning in (x for each in flown for x in each.benchmark.warnings(each.conditions.airframe)):
        print(warning, flush=True)

    source = Live(flown) if live else Recording([each.flight for each in shown.values()])
    stage = Stage(crafts, pinned, source.lowest)
    start, end = span or (0, source.duration)
    if not 0 <= start < min(end, source.duration):
        raise QuadError(f"--span must run forwards, within the flight's {source.duration:.3g} s")
    playback = Playback(source.dt, start, min(end, source.duration), speed or 1.0)
    if video:
        screens.write_video(video, stage, source, playback, size)
        print(f"Wrote {video}")
    else:
        screens.play(stage, source, playback)
