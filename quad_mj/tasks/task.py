"""What a task supplies. Nothing outside a task's own folder knows which task it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.common.checking import Config, Section, unknown_key
from quad_mj.control import Controller, input_shapes
from quad_mj.control.classical.pid import Pid
from quad_mj.control.policies.learned import Architecture, Frontend
from quad_mj.control.policies.observation_terms import ObservationTerms
from quad_mj.sim import FREE_FLIGHT_KEYS, Airframe, Conditions, World
from quad_mj.tasks.fleet import TESTING, Fleet, Flight, fly
from quad_mj.tasks.model import Model
from quad_mj.tasks.step import Reward, Step, Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from quad_mj.tasks.differentiable import DifferentiableEnv
else:
    Figure = Any  # matplotlib is slow to import

Metrics = Mapping[str, float | None]  # None where the flight crashed
VALIDATION_SEED = 2
EPISODES_SEED = 1  # the seeds of tuners and validation are drawn from 2³² or more


class Benchmark(ABC):
    """Fixed flights that judge a controller. No training, tuning or choice ever meets them."""

    title: str
    headings: Mapping[str, str]  # the metrics that tables show
    main_metric: str
    baselines: tuple[str, ...] = ()  # the agents to show beside a controller, strongest first
    slow_baselines: tuple[str, ...] = ()  # of those, the ones that fly only when asked for
    notes: tuple[str, ...] = ()  # to print
    sample_s: float | None = None  # of a recorded flight; by default every tick
    trade_off: tuple[str, str] | None = None  # two metrics that a report plots against each other
    is_one_flight = False  # of one craft
    has_own_conditions = False  # its crafts and worlds are fixed
    remakes_baselines = False  # for the craft that flies, and not as they were made for the run
    mjcf: str | None = None  # of the craft that flies, if it is not the controller's own

    @abstractmethod
    def measure(self, controller: Controller, conditions: Conditions) -> Metrics: ...

    @abstractmethod
    def example(self, controller: Controller, conditions: Conditions) -> Fleet:
        """One craft, at the start of the flight that is recorded, drawn and watched."""

    @abstractmethod
    def comparison(self, flights: Mapping[str, Flight]) -> Figure:
        """The one figure that best compares recorded flights."""

    def figures(self, flights: Mapping[str, Flight], airframe: Airframe) -> dict[str, Figure]:
        """By file name. The first flight is the controller's own, and any others are baselines'."""
        return {"response": self.comparison(flights)}

    def record(self, controller: Controller, conditions: Conditions) -> Flight:
        fleet = self.example(controller, replace(conditions, accelerometer=True))
        signals = fly(fleet, controller, (*fleet.shown, "throttle", "controller"), self.sample_s)
        flight = {name: values[:, 0] for name, values in signals.items()}
        return flight | {"time": np.arange(len(flight["throttle"])) * (self.sample_s or fleet.dt)}

    def warnings(self, airframe: Airframe) -> list[str]:
        """What this craft cannot do of the benchmark, to print before it flies."""
        return []

    def recorded_as(self, conditions: Conditions) -> str:
        """Which flight is recorded, in words. Empty if the metrics are of that flight alone."""
        return "" if self.is_one_flight else "one of the benchmark's flights"

    def close_up(self, flight: Flight) -> tuple[float, float] | None:
        """The seconds of a recorded flight that figures show; by default all."""
        return None

    def reference_rows(self, agent: str, conditions: Conditions) -> dict[str, Metrics]:
        """Figures from elsewhere that belong in this agent's table under these conditions."""
        return {}

    def default_config(self, trained: Config) -> Config:
        """The world, IMU and airframe that a controller flies in when the user changes nothing."""
        return trained

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        """A controller as it flies here. One that cannot is refused."""
        return label, controller


class Costs(NamedTuple):
    """What `Task.costs` gives: each candidate's cost and error, and the steps simulated."""

    cost: np.ndarray  # for each candidate
    error: np.ndarray  # in the task's `error_unit`
    steps: int  # that were simulated


@dataclass(frozen=True)
class Search:
    """Positive parameters to tune. `controller` takes one set, or a row for each craft."""

    controller: Callable[[np.ndarray], Any]
    first_guess: np.ndarray
    low: np.ndarray | float = np.finfo(float).tiny
    high: np.ndarray | float = np.finfo(float).max


class Task(Section, ABC):
    """What is flown, and how it is scored. Its fields are the settings under `task.`."""

    family: ClassVar[str]  # our task whose recipes and shipped baselines serve this one
    controller_tasks: ClassVar[tuple[str, ...]]  # the `task` of a controller that can fly it
    fleet: ClassVar[type[Fleet]]
    step: ClassVar[type[Step]]
    reward_terms: ClassVar[Mapping[str, Term]]
    error_unit: ClassVar[str]
    validation_flights: ClassVar[int]
    # The settings and members that no tuner meets. A change to any other tunes the baselines anew.
    untuned: ClassVar[set[str]] = {"name", "architecture", "benchmark", "reward_terms", "step"}

    name: str

    @abstractmethod
    def start_episodes(self, fleet: Any, ids: np.ndarray) -> None:
        """Draw new training episodes for these crafts, from `fleet.sim.rng`, and start them.

        The env, the model for gradients, the tuners and the validation all get theirs from here.
        """

    @abstractmethod
    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Architecture:
        """What a policy sees and does. `baseline()` gives the PID whose gains it may start from."""

    @abstractmethod
    def benchmark(self, **options: Any) -> Benchmark:
        """`options` are the keys of `quad-mj eval` that are this task's own."""

    @abstractmethod
    def costs(
        self,
        controller: Controller,
        conditions: Conditions,
        rng: np.random.Generator,
        flights: int,
        candidates: int = 1,
        chatter_budget: float | None = None,
    ) -> Costs:
        """What tuners minimise, and what picks checkpoints, on newly drawn flights.

        Every candidate meets the same flights. Candidate k is the crafts from `k * flights` on.
        """

    def frontend(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any], terms: Mapping[str, Any]
    ) -> Frontend:
        """The architecture, with these observation terms."""
        with components.blaming(components.name_of(self)):
            own = self.architecture(action, airframe, baseline)
        known = SimpleNamespace(preview_s=own.preview_s, own_inputs=self.fleet.own_inputs)
        offered = input_shapes((*self.fleet.offers, *known.own_inputs), known)
        return Frontend(airframe, own, terms=ObservationTerms.tried(airframe, terms, offered))

    def new_fleet(self, conditions: Conditions, count: int, controller: Any) -> Any:
        return self.fleet(conditions, count, controller)

    def episodes(
        self, controller: Any, conditions: Conditions, seed: int, flights: int, candidates: int = 1
    ) -> Any:
        """A fleet at the start of so many episodes, which it holds once for each candidate."""
        fleet = self.new_fleet(conditions, flights * candidates, controller)
        for ids in np.arange(fleet.count).reshape(candidates, flights):
            fleet.seed(seed, TESTING)
            with components.blaming(components.name_of(self)):
                self.start_episodes(fleet, ids)
        fleet.sim.turbulence.start(np.arange(fleet.count), flights)
        return fleet

    def model(self, fleet: Any, conditions: Conditions) -> Model:
        """The fleet's equations, for a learner that takes gradients."""
        raise QuadError(
            f"task={self.name} has no model to take gradients through: "
            "type experiment=flight for rates, or add task=track"
        )

    def differentiable(
        self, conditions: Conditions, frontend: Frontend, reward: Reward, count: int
    ) -> "DifferentiableEnv":
        from quad_mj.tasks.differentiable import DifferentiableEnv  # CasADi is slow to import

        return DifferentiableEnv(self, conditions, frontend, reward, count)

    @property
    def has_model(self) -> bool:
        return type(self).model is not Task.model

    @classmethod
    def relevant(cls, world: World) -> World:
        """The world without what cannot touch this task. Worlds that feel alike count as one."""
        return world.without(FREE_FLIGHT_KEYS) if cls.fleet.pinned else world

    def usual_changes(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """What these keys of `quad-mj eval` bring with them, such as another task."""
        return {}

    def validation_cost(self, controller: Controller, conditions: Conditions) -> float:
        rng = np.random.default_rng(VALIDATION_SEED)
        return float(self.costs(controller, conditions, rng, self.validation_flights).cost[0])

    def check_flies(self, label: str, controller: Controller) -> None:
        if controller.task not in self.controller_tasks:
            raise QuadError(
                f"{label} is a {controller.task} controller: it cannot fly task={self.name}"
            )
        self.fleet.check_offers(label, controller.inputs)

    def refuse_options(self, options: Mapping[str, Any], known: tuple[str, ...] = ()) -> None:
        if options:
            keys = ("task", "airframe", "world", "imu", "threads", *known)
            raise unknown_key(f"{min(options)} for task={self.name}", keys)

    def refuse_action(self, action: str, known: str) -> QuadError:
        return QuadError(f"agent.action={action}: on task={self.name} it must be {known}")


class PidTask(Task):
    """A task that has a PID: to fly with given gains, to tune, or for a policy to schedule."""

    @staticmethod
    def of(task: Task) -> "PidTask":
        if not isinstance(task, PidTask):
            raise QuadError(f"task {task.name} has no PID")
        return task

    @abstractmethod
    def pid(self, airframe: Airframe, gains: Mapping[str, Any]) -> Pid:
        """From `agent.gains`."""

    @abstractmethod
    def pid_search(self, conditions: Conditions) -> Search: ...


class EpisodeBenchmark(Benchmark):
    """The short way to a benchmark: the task's own episodes, from a seed that no training meets."""

    flights, sample_s = 64, 0.01

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def score(self, fleet: Any, controller: Controller) -> Mapping[str, Any]:
        """Fly a started fleet, and give its metrics."""

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        fleet = self.task.episodes(controller, conditions, EPISODES_SEED, self.flights)
        return {name: np.asarray(x).item() for name, x in self.score(fleet, controller).items()}

    def example(self, controller: Controller, conditions: Conditions) -> Fleet:
        return self.task.episodes(controller, conditions, EPISODES_SEED, 1)

    def recorded_as(self, conditions: Conditions) -> str:
        return "one more of the task's episodes"

    def comparison(self, flights: Mapping[str, Flight]) -> Figure:
        """That of the benchmark which the task would otherwise have."""
        ours = (kind for kind in type(self.task).__mro__ if kind.__module__.startswith("quad_mj."))
        return next(ours).benchmark(self.task).comparison(flights)  # type: ignore[attr-defined]
