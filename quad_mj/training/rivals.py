"""The PIDs that a controller is shown beside, or starts from."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from quad_mj.analysis import benchmark
from quad_mj.control.controller import Controller
from quad_mj.runs import SHIPPED, Run
from quad_mj.settings import Task, TunedPid
from quad_mj.sim import mjcf
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws

Say = Callable[[str], None]


def conditions_of(run: Run) -> Conditions:
    settings, text = run.settings, run.mjcf
    with mjcf.compiling(f"{run.path / 'airframe.xml'}: "):
        mjcf.describe(text)
    return Conditions(text, settings.imu, settings.world, settings.threads or 1)


def metrics(
    name: str, task: Task, conditions: Conditions, keep: Path, say: Say
) -> benchmark.Metrics:
    """Of `pid` or `pid_tuned` under these conditions."""
    if _shipped_fits(task, conditions):
        return dict(Run(SHIPPED / task.name / name).result["metrics"])
    return benchmark.measure(controller(name, task, conditions, keep, say), conditions)


def controller(name: str, task: Task, conditions: Conditions, keep: Path, say: Say) -> Controller:
    if name == "pid":
        return Controller(laws.fixed_pid(task, conditions.airframe))
    return tuned_pid(task, conditions, keep, say)


def tuned_pid(task: Task, conditions: Conditions, keep: Path, say: Say) -> Controller:
    """The shipped `pid_tuned` if it fits, or else one tuned now in the same way.

    The file `keep` holds it from then on, so that it is tuned once and never changes.
    """
    shipped = Run(SHIPPED / task.name / "pid_tuned")
    if not keep.exists() and _shipped_fits(task, conditions):
        Controller.load(shipped.controller).save(keep)
    elif not keep.exists():
        from quad_mj.training.tuning import tune

        say("Tuning a PID for these conditions…")
        recipe = shipped.settings
        assert isinstance(recipe.agent, TunedPid)
        generations = tune(task, conditions, recipe.agent, recipe.steps, recipe.seed)
        Controller(deque(generations, maxlen=1)[0].law).save(keep)
    return Controller.load(keep)


def _shipped_fits(task: Task, conditions: Conditions) -> bool:
    shipped = Run(SHIPPED / task.name / "pid_tuned")
    return shipped.shares_pids_with(task, conditions.mjcf, conditions.imu, conditions.world)
