"""The PIDs that a controller is shown beside, or starts from."""

from collections import deque

from quad_mj.control.controller import Controller
from quad_mj.runs import SHIPPED, Run
from quad_mj.settings import TunedPid
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws


def conditions_of(run: Run) -> Conditions:
    settings = run.settings
    return Conditions(run.mjcf, settings.imu, settings.world, settings.threads or 1)


def shipped_fits(task: laws.Task, conditions: Conditions) -> bool:
    """Whether the shipped PIDs were tuned and measured under these very conditions."""
    shipped = Run(SHIPPED / task.name / "pid_tuned")
    theirs = conditions_of(shipped)
    feedforward = (getattr(each, "feedforward", None) for each in (task, shipped.settings.task))
    return (conditions.mjcf, conditions.imu, conditions.world, next(feedforward)) == (
        theirs.mjcf,
        theirs.imu,
        theirs.world,
        next(feedforward),
    )


def tuned_for(task: laws.Task, conditions: Conditions) -> Controller:
    """The shipped `pid_tuned` if it fits, or else one tuned now in the same way."""
    shipped = Run(SHIPPED / task.name / "pid_tuned")
    if shipped_fits(task, conditions):
        return Controller.load(shipped.controller)
    from quad_mj.training.tuning import tune

    recipe = shipped.settings
    assert isinstance(recipe.agent, TunedPid)
    generations = tune(task, conditions, recipe.agent, recipe.steps, recipe.seed)
    return Controller(deque(generations, maxlen=1)[0].law)


def tuned_pid(run: Run) -> Controller:
    """The tuned PID for a run's conditions. The run keeps it, so that it never changes."""
    if not run.tuned_pid.exists():
        tuned_for(run.settings.task, conditions_of(run)).save(run.tuned_pid)
    return Controller.load(run.tuned_pid)
