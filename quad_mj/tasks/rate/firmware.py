"""`agent=betaflight`: the firmware's controller, with the tune that the craft has flown."""

from typing import Any, Literal

from quad_mj.common import QuadError
from quad_mj.common.checking import checked, unknown_key
from quad_mj.control.betaflight.controller import Betaflight, with_tune
from quad_mj.control.betaflight.tune import GAIN_NAMES, HIGHEST_GAINS, Options, has_tune
from quad_mj.sim import Conditions
from quad_mj.sim.airframe.fit_record import header_of
from quad_mj.tasks import Baseline, Task


class Firmware(Baseline):
    tune: Literal["log", "defaults"]
    set: dict[str, float]

    def controller(self, task: Task, conditions: Conditions, *_: Any) -> Betaflight:  # type: ignore[override]
        header = header_of(conditions.mjcf) if self.tune == "log" else {}
        start = with_tune(conditions.airframe, header)
        gains, options = start.gains, start.options
        for name, value in self.set.items():
            if name in options:
                options[name] = value
            elif name not in GAIN_NAMES:
                raise unknown_key(f"agent.set.{name}", (*GAIN_NAMES, *options))
            elif not 0 <= value <= (most := HIGHEST_GAINS[GAIN_NAMES.index(name)]):
                raise QuadError(f"agent.set.{name}={value:g}: the firmware takes 0 to {most:g}")
            else:
                gains[GAIN_NAMES.index(name)] = value
        options = checked(Options, options, "agent.set").model_dump()
        is_open = self.tune == "log" and not self.set and not has_tune(header)
        return Betaflight(conditions.airframe, gains, options, takes_log_tune=is_open)
