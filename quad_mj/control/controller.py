"""A controller is one object: sensors in, four throttles out."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quad_mj.control.cascade import Cascade
from quad_mj.control.law import Law, Sensors
from quad_mj.control.policy import Policy
from quad_mj.control.rate_motors import RateMotors
from quad_mj.control.rate_pid import RatePid
from quad_mj.control.rate_published import PublishedRateMotors
from quad_mj.control.spiral_motors import SpiralMotors
from quad_mj.errors import QuadError
from quad_mj.files import FORMAT, read_versioned, reading, write_text
from quad_mj.sim.airframe import Airframe

# These names are in saved controllers.
LAWS: dict[str, type[Law]] = {
    "rate_motors": RateMotors,
    "rate_motors_published": PublishedRateMotors,
    "rate_pid": RatePid,
    "cascade": Cascade,
    "spiral_motors": SpiralMotors,
}
SENSORS: dict[str, dict[str, tuple[int, ...]]] = {
    "rate": {"gyro": (3,), "setpoint": (3,), "collective": ()},
    "spiral": {
        "pos": (3,),
        "vel": (3,),
        "quat": (4,),
        "gyro": (3,),
        "ref_pos": (3,),
        "ref_vel": (3,),
        "ref_acc": (3,),
        "ref_yaw": (),
    },
}


class Controller:
    """A law, and the policy that drives it. Without a policy, a PID keeps its fixed gains."""

    def __init__(self, law: Law, policy: Policy | None = None) -> None:
        self.law, self.policy = law, policy
        self.task, self.dt = law.task, law.dt
        self.reset(law.crafts)

    def reset(self, count: int = 1) -> None:
        """Forget the past, and get ready to fly `count` crafts."""
        self.law.reset(count)
        self._ticks, self._count = 0, count
        hover = np.full(count, self.law.airframe.hover_throttle)
        self._defaults = {"collective": hover} if self.task == "rate" else {}

    def __call__(self, **sensors: ArrayLike) -> np.ndarray:
        """(n, 4) throttles in [0, 1]. Call it once every `dt` seconds, with SI units and radians.

        Rate: `gyro`, `setpoint`, and optionally `collective`. Spiral: `pos`, `vel`, `quat` (wxyz),
        `gyro`, `ref_pos`, `ref_vel`, `ref_acc` and `ref_yaw`.
        """
        return self.step(self._checked(sensors))

    def step(self, sensors: Sensors) -> np.ndarray:
        """The same as a call, for arrays that are known to be right."""
        if self.policy is not None and self._ticks % self.law.hold == 0:
            self.law.decide(self.policy(self.law.observe(sensors)))
        self._ticks += 1
        throttle = self.law.throttle(sensors)
        return np.minimum(np.maximum(throttle, 0, out=throttle), 1, out=throttle)

    def signals(self) -> dict[str, np.ndarray]:
        """What a flight may record of the controller: its gains or actions, and its memory."""
        return {"command": self.law.command, "memory": self.law.memory}

    def save(self, path: Path) -> None:
        name = next(name for name, kind in LAWS.items() if kind is type(self.law))
        saved = {
            "format": FORMAT,
            "law": name,
            "options": self.law.options(),
            "airframe": self.law.airframe.to_dict(),
            "policy": self.policy and self.policy.to_dict(),
        }
        write_text(path, json.dumps(saved, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Controller":
        saved = read_versioned(path)
        with reading(path, IndexError):
            law = LAWS[saved["law"]](Airframe.from_dict(saved["airframe"]), **saved["options"])
            policy = saved["policy"] and Policy.from_dict(saved["policy"])
            blank = np.zeros((1, law.features), np.float32)
            if policy and policy(blank).shape != (1, law.actions):
                raise ValueError("its network does not fit its law")
            return cls(law, policy)

    def _checked(self, given: dict[str, Any]) -> Sensors:
        shapes, sensors = SENSORS[self.task], self._defaults | given
        if sensors.keys() != shapes.keys():
            raise QuadError(
                f"this is a {self.task} controller: it takes {', '.join(shapes)}, "
                f"and was given {', '.join(given) or 'nothing'}"
            )
        if "collective" in given and not self.law.follows_collective:
            raise QuadError(
                "this controller chooses its own thrust and takes no collective: "
                "use rate/flight, or train with experiment=flight"
            )
        for name, values in given.items():
            sensors[name] = array = np.ascontiguousarray(values, float)
            if array.shape != (self._count, *shapes[name]):
                raise QuadError(
                    f"{name} has shape {array.shape}, but after reset({self._count}) "
                    f"it must be {(self._count, *shapes[name])}"
                )
            if not np.isfinite(array).all():
                raise QuadError(f"{name} is not finite")
        if "collective" in given and np.abs(sensors["collective"] - 0.5).max() > 0.5:
            raise QuadError("collective must be between 0 and 1")
        return sensors
