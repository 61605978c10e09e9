"""An env with gradients: a controller, a model of its craft and the reward, traced as one tick."""

import copy
import math
from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from quad_mj.analysis.metrics import throttle_change
from quad_mj.common import QuadError, components, live_state
from quad_mj.control import Shapes, State, named_state
from quad_mj.control.jit import is_ours
from quad_mj.control.policies.learned import Frontend
from quad_mj.expressions import apply
from quad_mj.sim import Airframe, Conditions, Crafts
from quad_mj.sim.arrays import clamp, columns, joined
from quad_mj.tasks.fleet import TRAINING, Fleet
from quad_mj.tasks.step import Reward
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.checked import Watch, changing_nothing
from quad_mj.tracing.differentiation import Tape, costly

Named = Mapping[str, np.ndarray]
LARGEST = 1e9  # a craft with a larger number in its state has diverged
# To pick from these, whose mean is zero, is thrice as quick as to draw anew.
NORMALS = np.kron([1, -1], np.random.default_rng(0).standard_normal(2**15)).astype(np.float32)


class DifferentiableEnv:
    """A task's episodes, a window at a time. No gradient passes from one window to the next.

    The task starts them in a fleet that never flies. That fleet's clock gives what comes anew at
    each tick: the reference, the pushes and the crafts' numbers. The model does the flying. A craft
    whose episode ends scores nothing more, and starts anew with the next window.
    """

    def __init__(
        self, task: Any, conditions: Conditions, frontend: Frontend, reward: Reward, count: int
    ) -> None:
        self.task, self.reward = task, reward
        self.frontend = self.starter = copy.deepcopy(frontend)
        self.fleet, self.count = task.new_fleet(conditions, count, frontend), count
        _check_schedule(self.fleet)
        self.model, self.hold = task.model(self.fleet, conditions), frontend.architecture.hold
        self.fleet.sim.imperfections.harden = self.model.harden
        self.rng = self.fleet.sim.rng
        self.features, self.actions = frontend.features, frontend.architecture.actions
        self.shapes = {name: x.shape[1:] for name, x in self._given_now().items()}
        self.given = _packed(self._given_now())  # at the present tick
        self.state, self.observation = self._started(np.arange(count))
        self.has_ended = np.ones(count, bool)
        self.totals, self.counters = np.zeros(len(reward.weights) + 1), {"steps": 0, "episodes": 0}
        self._trace()

    def reset(self, seed: int) -> None:
        self.fleet.seed(seed, TRAINING)
        self._restart(np.arange(self.count))
        self.fleet.stagger()

    def open_window(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The observation, and which crafts have started anew.

        Those are the ones whose episode has ended, or would end within the window.
        """
        fleet, ticks = self.fleet, steps * self.hold
        restarted = self.has_ended | ((fleet.tick > 0) & (fleet.tick + ticks > fleet.end))
        self._restart(np.flatnonzero(restarted))
        self.counters["episodes"] += int(restarted.sum())
        coming = fleet.leap(ticks) | self._noises(ticks, self.count)
        if self._watch.has_changed() or (self._varied != fleet.sim.fields.varies).any():
            self._trace()
        if self.tape.steps != ticks + 1:
            self._compile(ticks)
        tape = self.tape
        tape["now"][0], tape["state"][0] = self.given, self.state
        for name, place in vars(_named(tape["coming"], self.shapes)).items():
            place[:] = np.asfortranarray(x) if (x := coming[name]).ndim < place.ndim else x
        tape["has ended"][0, :, 0], tape["sums"][0], tape["gradient"][0] = self.has_ended, 0, 0
        return self.observation, restarted

    def step(self, step: int, action: np.ndarray) -> np.ndarray:
        """The next observation, which the step after it overwrites."""
        first, end = step * self.hold, (step + 1) * self.hold
        self.tape["action"][first:end] = action
        for tick in range(first, end):
            self._forward(tick)
        return self.tape["observation"][0]

    def close_window(self) -> np.ndarray:
        """The means of its three scores: the reward, the chatter over its budget, and the error."""
        tape, sums = self.tape, self.tape["sums"][0].sum(axis=0, dtype=float)
        self.given[:], self.state[:] = tape["now"][-1], tape["state"][-1]
        self.observation[:], self.has_ended[:] = tape["observation"][0], tape["has ended"][0, :, 0]
        self.totals += sums[3:]
        self.counters["steps"] += int(tape["counts"].sum())
        return sums[:3] / self._samples

    def step_back(self, step: int, by_observation: np.ndarray, by_scores: np.ndarray) -> np.ndarray:
        """From a loss's gradients by what `step` and `close_window` gave, those by each craft's
        state and then action. The step before goes on from that array, with any change to it."""
        gradient = self.tape["gradient"][0]
        self.tape["by observation"][0].reshape(by_observation.shape)[:] = by_observation
        self._by_scores[:], gradient[:, -self.actions :] = by_scores, 0
        for tick in reversed(range(step * self.hold, (step + 1) * self.hold)):
            self._backward(tick)
        return gradient

    def drain_means(self) -> dict[str, float]:
        return self.reward.drained(self.totals, self.counters)

    def state_dict(self) -> dict[str, Any]:
        return live_state.snapshot(self._live_state())

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        live_state.restore(self._live_state, saved)
        self.fleet.sim.restored()

    def _live_state(self) -> dict[str, Any]:
        names = ("given", "state", "observation", "has_ended", "totals", "counters")
        return {name: getattr(self, name) for name in names} | {"fleet": self.fleet.state()}

    def _given_now(self) -> Named:
        return self.fleet.schedule() | self._noises(self.count)

    def _noises(self, *rows: int) -> dict[str, np.ndarray]:
        shapes = {name: (*rows[:-1], x, rows[-1]) for name, x in self.model.noises.items()}
        pick = partial(self.rng.integers, 0, len(NORMALS), dtype=np.uint16)
        return {name: NORMALS.take(pick(shape)).mT for name, shape in shapes.items()}

    def _restart(self, ids: np.ndarray) -> None:
        if len(ids):
            with components.blaming(components.name_of(self.task)):
                self.task.start_episodes(self.fleet, ids)
            self.given[ids], self.has_ended[ids] = _packed(self._given_now())[ids], False
            self.state[ids], self.observation[ids] = self._started(ids)

    def _started(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        given = _named(self.given[ids], self.shapes)
        given.craft = Crafts(given.craft)
        self.model.reset(len(ids))
        self.model.start(self.fleet.sim, ids, given)
        if missing := set(self.frontend.inputs) - vars(inputs := self.model.inputs(given)).keys():
            raise QuadError(f"the model for gradients has no input {min(missing)}: use PPO or SAC")
        observation = self.starter.started(inputs, len(ids))
        return _packed(self._state(self.starter)), np.array(observation, order="C")

    def _fields(self, frontend: Frontend) -> list[tuple[str, Any, str]]:
        """Every tick is given its action, so the last one matters only if it may differ."""
        fields = *named_state(self.model, "model."), *named_state(frontend.architecture)
        return [each for each in fields if each[0] != "action" or self.hold == 1]

    def _state(self, frontend: Frontend) -> Named:
        return {name: getattr(owner, field) for name, owner, field in self._fields(frontend)}

    def _trace(self) -> None:
        """A user's architecture or step is traced twice, since it might keep plain state."""
        self.frontend.reset(1)
        self.starter = copy.deepcopy(self.frontend)  # whose resets must not look like edits
        if not (is_ours(self.frontend.architecture) and is_ours(self.task.step)):
            self._traced()
            unchanged = changing_nothing(self.frontend, self.task.step, skip=(State,))
            with components.blaming("the model for gradients cannot follow this task"), unchanged:
                self._traced()
        self._tick, self.tape = self._traced(), Tape(0, self.count)
        self._watch = Watch(self.reward, self.frontend, skip=(State, Airframe))
        self._varied = self.fleet.sim.fields.varies.copy()

    def _traced(self) -> tuple[Any, ...]:
        model, architecture, fleet = self.model, self.frontend.architecture, self.fleet
        shapes = {name: x.shape[1:] for name, x in self._state(self.frontend).items()}
        sizes = {"state": self.state.shape[1], "action": architecture.actions}
        sizes["now"] = sizes["coming"] = self.given.shape[1]
        packed, action, now, coming = (symbols(name, (1, size)) for name, size in sizes.items())
        state, now, coming = _named(packed, shapes), self._given(now), self._given(coming)
        for name, owner, field in self._fields(self.frontend):
            setattr(owner, field, getattr(state, name))

        previous = SimpleNamespace(throttle=model.state.sent[:, :4], rate=model.state.rate)
        previous.action = getattr(state, "action", action)
        with components.blaming(f"{type(architecture).__name__} has no gradients"):
            architecture.decide(action)
            model.step(throttle := architecture.throttle(model.inputs(now)), now)
            architecture.update(inputs := model.inputs(coming))
            observation = self.frontend.observe(inputs)
        constants = {name: getattr(fleet, name) for name in fleet.constants}
        signals = vars(coming) | model.truth(coming) | constants
        flown = SimpleNamespace(**signals, airframe=fleet.airframe, count=1, shown=tuple(signals))
        step = self.task.step(flown, architecture, inputs, action, throttle, previous)
        crashed, terms = self.reward.traced(step)
        chatter = throttle_change(clamp(throttle, 0.0, 1.0), previous.throttle)
        scores = columns(sum(terms), chatter / model.chatter_budget, step.tracking_error)
        after = _packed(self._state(self.frontend))
        is_sound = abs(np.concatenate([after, observation, scores], axis=1)).sum(axis=1) < LARGEST
        logged, ends = columns(*terms, step.tracking_error), crashed | step.cut_off | ~is_sound
        return after, observation, scores, logged, ends, is_sound

    def _compile(self, ticks: int) -> None:
        """A tick, and the way back through it, on arrays that hold a window."""
        state, observation, scores, logged, ends, is_sound = self._tick
        self.tape = tape = Tape(ticks + 1, self.count)
        self._samples, width = ticks * self.count, state.shape[1]
        kept = {"state": width, "action": self.actions, "now": self.given.shape[1], "counts": 1}
        passing = {"gradient": width + self.actions, "has ended": 1}
        passing |= {"observation": self.features, "by observation": self.features}
        passing |= {"sums": 3 + logged.shape[1]}
        own = {name: tape.add(name, x, name in kept) for name, x in (kept | passing).items()}
        tape["next"], tape["coming"] = tape["state"][1:], tape["now"][1:]
        tape["by next"] = tape["gradient"][..., :width]
        self._by_scores: np.ndarray = np.zeros(3, tape.dtype)
        tape.share("by scores", self._by_scores)

        had_ended = own["has ended"] > 0
        counts, has_ended = is_sound[:, None] & ~had_ended, ends[:, None] | had_ended
        found = {"next": state, "counts": counts, "has ended": has_ended}
        found["observation"] = np.where(has_ended, 0, observation)
        found["sums"] = own["sums"] + np.where(counts, joined(scores, logged), 0)
        found = {name: entries(x) for name, x in found.items()}
        self._forward = tape.loop(tape.stage(found, costly(*found.values())))

        results = {"next": state, "observation": observation, "scores": scores / self._samples}
        by_state, by_action = tape.gradients(results, ["state", "action"]).values()
        so_far, (counts,) = entries(own["gradient"][:, width:]), entries(own["counts"])
        gradient = [*by_state, *(x + y for x, y in zip(so_far, by_action, strict=True))]
        gradient = [apply("where", counts, x, 0) for x in gradient]
        # Only the last tick of a step is observed.
        found = {"gradient": gradient, "by observation": [0.0] * self.features}
        self._backward = tape.loop(tape.stage(found))

    def _given(self, packed: np.ndarray) -> SimpleNamespace:
        """A number in which no craft has differed from the airframe yet is traced as a constant."""
        given, fields = _named(packed, self.shapes), self.fleet.sim.fields
        given.craft = Crafts(np.where(fields.varies, given.craft, fields.nominal.rows))
        return given


def _check_schedule(fleet: Fleet) -> None:
    """The fleet never flies, so what its methods make of its crafts' motion would be wrong."""
    for kind in type(fleet).__mro__[:-2]:
        own = vars(kind).keys() - ({"follow"} if "scheduled" in vars(kind) else set())
        if not is_ours(kind) and (names := own & {"step", "advance", "follow", "inputs"}):
            raise QuadError(
                f"{components.name_of(kind)} has its own {min(names)}(), which the model for "
                "gradients cannot follow: use PPO or SAC"
            )


def _packed(named: Named) -> np.ndarray:
    return np.concatenate(
        [x.reshape(len(x), math.prod(x.shape[1:])) for x in named.values()], axis=1
    )


def _named(packed: np.ndarray, shapes: Shapes) -> SimpleNamespace:
    blocks = np.split(packed, np.cumsum([*map(math.prod, shapes.values())])[:-1], axis=-1)
    named = zip(shapes.items(), blocks, strict=True)
    return SimpleNamespace(**{name: x.reshape(*x.shape[:-1], *shape) for (name, shape), x in named})
