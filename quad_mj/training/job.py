"""Take a run folder from its config to its result: train or tune, evaluate, draw."""

import contextlib
import time
from functools import partial
from typing import Any

import filelock

from quad_mj import folders
from quad_mj.analysis import benchmark
from quad_mj.control.controller import Controller
from quad_mj.control.law import GainLaw, Law
from quad_mj.errors import Interrupted, QuadError
from quad_mj.runs import Run
from quad_mj.settings import FixedPid, Learner, TunedPid, ZieglerNichols
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws
from quad_mj.training import rivals
from quad_mj.training.monitor import Monitor
from quad_mj.training.objective import validation_cost


def finish(run: Run, monitor: Monitor | None = None) -> None:
    """Do what is left of the run. A failure is written into its result, and raised."""
    monitor = monitor or Monitor(run)
    try:
        with (
            filelock.FileLock(run.path / folders.LOCK, blocking=False),
            contextlib.closing(monitor),
        ):
            if run.result["status"] != "done":
                _finish_or_record_failure(run, monitor)
    except filelock.Timeout as error:
        raise QuadError(f"{run.path} is being trained by another process") from error
    except OSError as error:
        raise QuadError(f"cannot write in {run.path}: {error.strerror}") from error


def _finish_or_record_failure(run: Run, monitor: Monitor) -> None:
    try:
        monitor.raise_if_stopping()
        _write_status(run, "running")
        _finish(run, monitor)
    except Interrupted:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, QuadError) else f"{type(error).__name__}: {error}"
        with contextlib.suppress(QuadError):  # a full disk must not hide the first error
            _write_status(run, "failed", error=cause)
        raise


def _write_status(run: Run, status: str, **more: Any) -> None:
    last = run.result
    run.write_result(status, last.get("env_steps", 0), last.get("train_seconds", 0), **more)


def _finish(run: Run, monitor: Monitor) -> None:
    conditions, agent, more = rivals.conditions_of(run), run.settings.agent, {}
    if isinstance(agent, Learner):
        from quad_mj.training.learning import Training  # torch is slow to import

        training = Training(run, conditions, partial(law_to_learn, run, conditions))
        controller = training.finish(monitor)
        steps, seconds = training.learner.steps, training.record["seconds"]
        if agent.action == "gains":
            more["start_metrics"] = benchmark.measure(Controller(controller.law), conditions)
    else:
        started = time.monotonic()
        law, steps = _fixed_gains(run, conditions, monitor)
        controller, seconds = Controller(law), time.monotonic() - started

    controller.save(run.controller)
    metrics = benchmark.measure(controller, conditions)
    cost = validation_cost(controller, conditions)
    run.write_flight(flight := benchmark.record(controller, conditions))
    from quad_mj.analysis import figures  # so is matplotlib

    figures.draw_run(run.path / "figures", controller, {agent.name: flight}, run.curve)
    run.write_result("done", steps, seconds, metrics=metrics, validation_cost=cost, **more)


def law_to_learn(run: Run, conditions: Conditions) -> Law:
    task, agent, airframe = run.settings.task, run.settings.agent, conditions.airframe
    assert isinstance(agent, Learner)
    if agent.action == "motors":
        return laws.motor_law(task, airframe)
    if agent.start_gains == "pid":
        return laws.fixed_pid(task, airframe)
    tuned = rivals.tuned_pid(task, conditions, keep=run.tuned_pid, say=print)
    return laws.carried_over(task, airframe, tuned.law)


def _fixed_gains(run: Run, conditions: Conditions, monitor: Monitor) -> tuple[GainLaw, int]:
    settings, agent = run.settings, run.settings.agent
    if isinstance(agent, FixedPid):
        return laws.fixed_pid(settings.task, conditions.airframe, agent.gains), 0
    from quad_mj.training import tuning

    if isinstance(agent, ZieglerNichols):
        return tuning.ziegler_nichols(settings.task, conditions), 0
    assert isinstance(agent, TunedPid)
    monitor.catch_up(curve := [])
    for generation in tuning.tune(settings.task, conditions, agent, settings.steps, settings.seed):
        curve.append(generation.row)
        monitor.log(generation.row, generation.done)
        monitor.raise_if_stopping()
    run.write_curve(curve)
    return generation.law, int(generation.row["steps"])
