"""Everything that can be found wrong with new settings before any work is done."""

from pathlib import Path

from quad_mj.common.errors import QuadError
from quad_mj.runs.settings import AirframeFile, Settings
from quad_mj.sim.conditions import Conditions


def preflight(settings: Settings) -> str:
    """Check the settings and what they point to, and return the airframe's MJCF."""
    mjcf, task = airframe_mjcf(settings.airframe), settings.task
    conditions = Conditions(mjcf, settings.imu, settings.world)
    settings.reward  # noqa: B018  (building it checks it)
    if "betaflight" in (settings.agent.name, *task.benchmark().baselines):
        from quad_mj.control.betaflight.tune import check_modelled  # they import MuJoCo
        from quad_mj.sim.airframe.log_header import header_of

        check_modelled(header_of(mjcf))
    if settings.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise QuadError(
                f"device=cuda: PyTorch {torch.__version__} finds no GPU; use device=cpu"
            )
    if not settings.learns:
        settings.agent.check(task, conditions)
        return mjcf
    if settings.steps is None:
        raise QuadError("steps is missing: a learner needs steps=N")
    settings.agent.check(settings.steps)
    agent = settings.agent
    if agent.needs_model and not task.has_model:
        task.model(None, conditions)  # which says what to type
    if settings.reward.critic_terms and not agent.has_critic:
        raise QuadError(f"critic_terms: agent={agent.name} has no critic; use PPO, SAC or DDPG")
    settings.frontend(agent.action, conditions.airframe, lambda: _any_pid(settings, mjcf))
    return mjcf


def airframe_mjcf(airframe: AirframeFile) -> str:
    file = None if airframe.mjcf is None else Path(airframe.mjcf).expanduser()
    if file and not file.is_file():
        raise QuadError(f"airframe.mjcf: there is no file {file}")
    from quad_mj.sim.airframe import mjcf  # MuJoCo and numba are slow to import

    return mjcf.load(file) if file else mjcf.shipped(airframe.name)


def _any_pid(settings: Settings, mjcf: str) -> object:
    """Stands in for the one to start from, which may have to be tuned first."""
    from quad_mj.tasks.task import PidTask

    search = PidTask.of(settings.task).pid_search(Conditions(mjcf, settings.imu, settings.world))
    return search.controller(search.first_guess)
