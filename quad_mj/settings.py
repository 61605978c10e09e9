"""Every setting, with its valid range. The values themselves are in `conf/`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from quad_mj.checking import Count, Fraction, Positive, Section, Size, checked
from quad_mj.errors import QuadError
from quad_mj.sim.conditions import Imu, World

MAX_ENVS = 65_536
MAX_BUFFER = 10_000_000


Layers = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1, max_length=8)]
Gains = tuple[Size, Size, Size]


class AirframeFile(Section):
    name: str
    mjcf: str | None


class RateTask(Section):
    name: Literal["rate"]
    observation: Literal["default", "published"]
    commands: Literal["steps", "pulse", "pilot"]
    setpoint_std_deg_s: Annotated[float, Field(gt=0, le=2000)]
    observer_hz: Annotated[float, Field(gt=0, le=150)]
    observer_delay_s: Annotated[float, Field(ge=0, le=0.1)]


class SpiralTask(Section):
    name: Literal["spiral"]
    observation: Literal["default", "published"]
    missions: Literal["spirals", "recovery"]
    feedforward: bool


Task = RateTask | SpiralTask


class RateReward(Section):
    tracking: Size
    log_tracking: Size
    overshoot: Size
    collective: Size
    oscillation: Size
    min_output: Size
    oversaturation: Size
    passive: Size


class SpiralReward(Section):
    tracking: Size
    position: Size
    guidance: Size
    yaw: Size
    yaw_overshoot: Size
    velocity: Size
    body_rate: Size
    smoothness: Size
    safety: Size
    effort: Size
    crash: Size


class Learner(Section):
    name: str
    action: Literal["motors", "gains"]
    start_gains: Literal["pid_tuned", "pid"]
    envs: Annotated[int, Field(ge=1, le=MAX_ENVS)]
    gamma: Annotated[float, Field(gt=0, lt=1)]
    actor: Layers
    critic: Layers
    actor_bias: bool
    anneal: bool
    validations: Annotated[int, Field(ge=0, le=1000)]


class Ppo(Learner):
    kind: Literal["ppo"]
    loss: Literal["penalty", "clip"]
    optimizer: Literal["adam", "sgd"]
    lr: Positive
    horizon: Count
    minibatch: Annotated[int, Field(ge=2)]
    epochs: Count
    gae_lambda: Fraction
    initial_std: Positive
    max_grad_norm: Positive
    kl_target: Positive
    beta: Positive
    beta_factor: Annotated[float, Field(gt=0, lt=1)]
    clip: Positive
    gain_penalty: Size

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        rollout = self.envs * self.horizon
        if rollout > MAX_BUFFER:
            raise ValueError(f"envs × horizon is {rollout}, over the limit of {MAX_BUFFER}")
        if rollout % self.minibatch:
            raise ValueError(f"minibatch {self.minibatch} must divide envs × horizon, {rollout}")
        return self


class OffPolicy(Learner):
    actor_lr: Positive
    critic_lr: Positive
    tau: Annotated[float, Field(gt=0, le=1)]
    buffer: Annotated[int, Field(ge=1, le=MAX_BUFFER)]
    batch: Annotated[int, Field(ge=1, le=65_536)]
    updates: Annotated[float, Field(gt=0, le=1000)]
    n_step: Annotated[int, Field(ge=1, le=100)]
    warmup: Annotated[int, Field(ge=0)]
    critic_warmup: Annotated[int, Field(ge=0)]

    @model_validator(mode="after")
    def _buffer_holds_a_step(self) -> Self:
        if self.buffer < self.envs:
            raise ValueError(f"buffer {self.buffer} must hold one step of all {self.envs} envs")
        return self


class Sac(OffPolicy):
    kind: Literal["sac"]
    temperature: Positive
    target_entropy: float
    initial_std: Positive


class Ddpg(OffPolicy):
    kind: Literal["ddpg"]
    noise: Size
    noise_theta: Annotated[float, Field(gt=0, le=1)]
    action_decay: Size


class RateGains(Section):
    roll: Gains
    pitch: Gains
    yaw: Gains
    derivative_filter_s: Size


class CascadeGains(Section):
    x: Gains
    y: Gains
    z: Gains
    roll: tuple[Size, Size]
    pitch: tuple[Size, Size]
    yaw: tuple[Size, Size]


class FixedPid(Section):
    name: str
    kind: Literal["fixed"]
    gains: dict[str, Any]


class ZieglerNichols(Section):
    name: str
    kind: Literal["ziegler_nichols"]


class TunedPid(Section):
    name: str
    kind: Literal["cma"]
    chatter_budget: Positive
    population: Annotated[int, Field(ge=4, le=256)]
    flights: Annotated[int, Field(ge=1, le=256)]


class Settings(Section):
    """One run."""

    task: Annotated[Task, Field(discriminator="name")]
    agent: Annotated[
        Ppo | Sac | Ddpg | FixedPid | ZieglerNichols | TunedPid, Field(discriminator="kind")
    ]
    reward: dict[str, Any]
    airframe: AirframeFile
    imu: Imu
    world: World
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    steps: Count
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    device: Literal["cpu", "cuda"]
    checkpoint_seconds: Size

    @model_validator(mode="after")
    def _parts_fit_the_task(self) -> Self:
        reward_weights(self.task.name, self.reward)
        if isinstance(self.agent, FixedPid):
            gains = RateGains if self.task.name == "rate" else CascadeGains
            checked(gains, self.agent.gains, "agent.gains")
        if isinstance(self.agent, ZieglerNichols) and self.task.name == "spiral":
            raise QuadError(
                "pid_zn cannot tune task=spiral: position and attitude are double integrators with "
                "lag, unstable at any proportional gain, so there is no ultimate gain; "
                "use agent=pid_tuned"
            )
        return self


def reward_weights(task: str, weights: dict[str, Any]) -> dict[str, float]:
    """The task's reward weights, checked, in the order of its terms."""
    terms = RateReward if task == "rate" else SpiralReward
    return checked(terms, weights, "reward").model_dump()
