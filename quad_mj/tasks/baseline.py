"""An agent that does not learn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from quad_mj.common.checking import Section
from quad_mj.common.components import CodeName
from quad_mj.control.checked import UserController
from quad_mj.sim import Conditions
from quad_mj.tasks.task import PidTask, Task

Log = Callable[[dict[str, float], float], None]  # a row of the curve, and the share that is done


class Baseline(Section, ABC):
    """Its fields are its settings, under `agent.` in the config."""

    is_tuned: ClassVar[bool] = False  # it takes time to make, so it is kept once made

    name: str

    def check(self, task: Task, conditions: Conditions) -> None:
        """Refuse, before any work, what cannot be made."""
        task.check_flies(self.name, self.first_guess(task, conditions))

    def first_guess(self, task: Task, conditions: Conditions) -> Any:
        """The controller before any tuning."""
        return self.controller(task, conditions, None, 0, lambda *_: None)

    @abstractmethod
    def controller(
        self, task: Task, conditions: Conditions, steps: int | None, seed: int, log: Log
    ) -> Any: ...


class FixedPid(Baseline):
    gains: dict[str, Any]

    def controller(self, task: Task, conditions: Conditions, *_: Any) -> Any:  # type: ignore[override]
        return PidTask.of(task).pid(conditions.airframe, self.gains)


class Custom(Baseline):
    """A user's own controller as an agent, so that its `options` can be swept."""

    code: CodeName
    options: dict[str, Any]

    def controller(self, task: Task, conditions: Conditions, *_: Any) -> Any:  # type: ignore[override]
        return UserController(conditions.airframe, self.code, self.options)
