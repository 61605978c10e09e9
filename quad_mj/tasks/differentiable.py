"""An env with gradients: a controller, a model of its craft and the reward, traced as one tick."""

import copy
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from quad_mj import components
from quad_mj.control.learned import Architecture
from quad_mj.control.part import named_state
from quad_mj.differentiation import Differentiated
from quad_mj.errors import QuadError
from quad_mj.sim.arrays import clamp, columns
from quad_mj.tasks.step import Reward
from quad_mj.tracing import symbols
from quad_mj.watching import Watch

Named = dict[str, np.ndarray]
Pullback = Callable[..., tuple[np.ndarray, np.ndarray]]


class DifferentiableEnv:
    """Flights are flown a window at a time, and no gradient passes from one window to the next.

    `draw(rng, count)` gives new flights: each `craft` of the model, and what it is `given`. A craft
    that crashes scores nothing more, and starts anew with the next window.
    """

    def __init__(
        self,
        model: Any,
        draw: Callable[[np.random.Generator, int], tuple[Named, Named]],
        architecture: Architecture,
        step: type[Any],
        reward: Reward,
        chatter_budget: float,
        count: int,
    ) -> None:
        self.model, self.architecture, self.draw = model, copy.deepcopy(architecture), draw
        self.step_kind, self.reward, self.chatter_budget = step, reward, chatter_budget
        self.count, self.hold, self.rng = count, architecture.hold, np.random.default_rng(0)
        craft, given = draw(self.rng, count)
        self.craft_widths, self.given_widths = _widths(craft), _widths(given)
        self.craft, self.given = _packed(craft.values()), _packed(given.values())
        self.state, self.observation = self._started(np.arange(count))
        self.tick, self.crashed = np.zeros(count, np.int64), np.zeros(count, bool)
        self.function = self._traced()

    def reset(self, seed: int) -> None:
        """The first flights start part of the way in, so that they end at different times."""
        self.rng.bit_generator.state = np.random.PCG64([seed, 4]).state
        self._restart(np.arange(self.count))
        self.tick[:] = np.arange(self.count) * self.given.shape[1] // self.count

    def open_window(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The state and the observation, with new flights for those that would end within it."""
        if (ticks := steps * self.hold) >= self.given.shape[1]:
            raise QuadError(f"agent.horizon={steps} is longer than a flight")
        if self._watch.has_changed():
            self.function = self._traced()
        self._restart(np.flatnonzero(self.crashed | (self.tick + ticks >= self.given.shape[1])))
        return self.state, self.observation

    def step(self, action: np.ndarray) -> tuple[tuple[np.ndarray, ...], Pullback]:
        """The next state, the observation and (n, 3) scores: reward, chatter / budget and error.

        The pullback takes a loss's gradients by those three, and gives them by state and action.
        """
        crafts, calls, scores = np.arange(self.count), [], np.zeros((self.count, 3))
        weight = ~self.crashed[:, None] / self.hold
        for _ in range(self.hold):
            now, coming = (self.given[crafts, self.tick + ahead] for ahead in (0, 1))
            calls.append((self.state, action, self.craft, now, coming))
            self.state, self.observation, score, crashed = self.function(*calls[-1])
            scores += weight * score
            self.crashed |= crashed[:, 0] > 0
            self.tick += 1

        def pullback(state: np.ndarray, observation: Any, score: np.ndarray) -> Any:
            by_action = np.zeros(action.shape)
            for call in reversed(calls):
                state, part = self.function.pullback(*call, state, observation, weight * score, 0)
                by_action, observation = by_action + part, 0.0
            return state, by_action

        return (self.state, self.observation, scores), pullback

    def live_state(self) -> dict[str, Any]:
        names = ("rng", "craft", "given", "state", "observation", "tick", "crashed")
        return {name: getattr(self, name) for name in names}

    def _restart(self, ids: np.ndarray) -> None:
        if len(ids):
            craft, given = self.draw(self.rng, len(ids))
            self.craft[ids], self.given[ids] = _packed(craft.values()), _packed(given.values())
            self.tick[ids], self.crashed[ids] = 0, False
            self.state[ids], self.observation[ids] = self._started(ids)

    def _started(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model, architecture = self.model, self.architecture
        given = _named(self.given[ids, 0], self.given_widths)
        model.reset(len(ids))
        model.start(craft := _named(self.craft[ids], self.craft_widths), given)
        architecture.reset(len(ids))
        architecture.start_airborne()
        architecture.update(inputs := model.inputs(craft, given))
        return _packed(self._state().values()), np.array(architecture.observe(inputs), order="C")

    def _fields(self) -> list[tuple[str, Any, str]]:
        """Every tick is given its action, so the last one matters only if it may differ."""
        fields = *named_state(self.model, "model."), *named_state(self.architecture)
        return [each for each in fields if each[0] != "action" or self.hold == 1]

    def _state(self) -> Named:
        return {name: getattr(owner, field) for name, owner, field in self._fields()}

    def _traced(self) -> Differentiated:
        model, architecture, widths = self.model, self.architecture, _widths(self._state())
        sizes = {"state": sum(widths.values()), "action": architecture.actions}
        sizes["craft"], sizes["now"] = self.craft.shape[-1], self.given.shape[-1]
        sizes["coming"] = sizes["now"]
        given = {name: symbols(name, (1, size)) for name, size in sizes.items()}
        state, action = _named(given["state"], widths), given["action"]
        craft = _named(given["craft"], self.craft_widths)
        now, coming = (_named(given[name], self.given_widths) for name in ("now", "coming"))
        for name, owner, field in self._fields():
            setattr(owner, field, getattr(state, name))

        previous = SimpleNamespace(throttle=model.state.sent[:, :4], rate=model.state.rate)
        previous.action = getattr(state, "action", action)
        with components.blaming(f"{type(architecture).__name__} has no gradients"):
            architecture.decide(action)
            model.step(throttle := architecture.throttle(model.inputs(craft, now)), craft, coming)
            architecture.update(inputs := model.inputs(craft, coming))
            observation = architecture.observe(inputs)
        signals = model.signals_for_rewards(craft, coming)
        fleet = SimpleNamespace(**signals, airframe=model.airframe, count=1, shown=tuple(signals))
        step = self.step_kind(fleet, architecture, inputs, action, throttle, previous)
        chatter = abs(clamp(throttle, 0.0, 1.0) - previous.throttle).mean(axis=1)
        scores = columns(
            self.reward.traced(step), chatter / self.chatter_budget, step.tracking_error
        )
        results = _packed(self._state().values()), observation, scores, columns(step.crashed)
        self._watch = Watch(self.reward)
        return Differentiated(sizes, results, by=("state", "action"), rows=self.count)


def _widths(named: Named) -> dict[str, int]:
    return {name: values.shape[-1] for name, values in named.items()}


def _packed(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate(list(blocks), axis=-1)


def _named(packed: np.ndarray, widths: dict[str, int]) -> SimpleNamespace:
    blocks = np.split(packed, np.cumsum([*widths.values()])[:-1], axis=-1)
    return SimpleNamespace(**dict(zip(widths, blocks, strict=True)))
