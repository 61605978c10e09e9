"""What a controller may know about its craft: a few numbers, and what follows from them."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from quad_mj.common import QuadError

GRAVITY = 9.81
_SHAPES: dict[str, Any] = {"inertia": (3, 3), "wrench": (4, 4), "rough_air": 3}
_SHAPES |= dict.fromkeys(("rotor_pos", "rotor_axis"), (4, 3))
_SHAPES |= dict.fromkeys(("lag", "lag_ratio", "max_rpm", "rotor_inertia"), 4)
MOST_TURNED = np.radians(35)  # less than from an X frame to a + frame
PLACES = "front", "front left", "left", "rear left", "rear", "rear right", "right", "front right"


def voltage_under(load: Any, sag: Any) -> Any:
    """The battery's voltage while the motors get a mean squared voltage of `load`.

    Both are relative to the battery at rest.
    """
    # The floor keeps the root's gradient finite under a load that the battery cannot bear.
    return 0.5 + np.sqrt(np.maximum(0.25 - sag / (1 - sag) * load, 1e-12))


@dataclass(frozen=True)
class Airframe:
    """A quadrotor in body axes (x forward, y left, z up) about its centre of mass, in SI units."""

    name: str
    mass: float
    inertia: np.ndarray  # (3, 3)
    rotor_pos: np.ndarray  # (4, 3)
    wrench: np.ndarray  # (4, 4): thrust, roll, pitch and yaw torque of each rotor at full speed
    lag: np.ndarray  # (4,): of a rotor that speeds up
    max_rpm: np.ndarray  # (4,): at full throttle, before the battery sags
    rotor_axis: np.ndarray = field(default_factory=lambda: np.tile([0.0, 0, 1], (4, 1)))

    # What a real craft adds. The defaults are the ideal rotor of the studies.
    rotor_inertia: np.ndarray = field(default_factory=lambda: np.zeros(4))
    lag_ratio: np.ndarray = field(default_factory=lambda: np.ones(4))  # slowing down / speeding up
    speed_curve: float = 1.0  # steady speed = (throttle × voltage) ** speed_curve
    battery_sag: float = 0.0  # the share of the voltage that is lost at full throttle
    rotor_drag: float = 0.0  # of one rotor at full speed, in N for each m/s in the rotors' plane
    delay: float = 0.0  # of the commands
    gyro_noise: float = 0.0  # the deviation at hover
    gyro_filter: float = 0.0  # the time constant of the firmware's low-pass filters, as one
    rough_air: np.ndarray = field(default_factory=lambda: np.zeros(3))  # deviation, in rad/s²

    @cached_property
    def is_ideal(self) -> bool:
        """Whether this is the studies' model, with nothing that a real craft adds."""
        added = (self.rotor_inertia, self.lag_ratio - 1, self.speed_curve - 1, self.battery_sag)
        sensed = (self.delay, self.gyro_noise, self.gyro_filter, self.rough_air)
        return not any(map(np.any, (*added, *sensed)))

    @cached_property
    def mixer(self) -> np.ndarray:
        """(4, 4): squared rotor speeds for a wanted thrust and roll, pitch and yaw torque."""
        return np.linalg.inv(self.wrench)

    @cached_property
    def mixer_signs(self) -> np.ndarray:
        """(4, 3): the torque columns of the mixer, scaled so that an X frame's are ±1."""
        return self.mixer[:, 1:] / np.abs(self.mixer[:, 1:]).max(axis=0)

    @cached_property
    def full_thrust(self) -> float:
        return float(self.wrench[0].sum())

    @cached_property
    def thrust_to_weight(self) -> float:
        return self.full_thrust / (self.mass * GRAVITY)

    @cached_property
    def hover_speed(self) -> float:
        """As a fraction of the maximum rotor speed."""
        return self.thrust_to_weight**-0.5

    @cached_property
    def hover_throttle(self) -> float:
        """The motor command that holds `hover_speed`."""
        drive = self.hover_speed ** (1 / self.speed_curve)
        return float(drive / voltage_under(drive**2, self.battery_sag))

    @cached_property
    def top_speed(self) -> float:
        """Where the rotors settle with all four at full throttle, as a fraction of the maximum."""
        return float((1 - self.battery_sag) ** self.speed_curve)

    @cached_property
    def most_load(self) -> float:
        """The most thrust that it can keep up, in g."""
        return self.thrust_to_weight * self.top_speed**2

    @cached_property
    def vibration(self) -> float:
        """The deviation of the gyro's own noise, at full rotor speed."""
        return self.gyro_noise / self.hover_speed

    @cached_property
    def inverse_inertia(self) -> np.ndarray:
        return np.linalg.inv(self.inertia)

    @cached_property
    def authority(self) -> np.ndarray:
        """(3,): the most angular acceleration that steady rotors give each axis, in rad/s²."""
        return np.abs(self.wrench[1:]).sum(axis=1) / 2 / np.diag(self.inertia)

    @cached_property
    def peak_authority(self) -> np.ndarray:
        """(3,): with the reaction of rotors that change speed, which gives most of a real yaw."""
        reaction = np.abs(self.rotor_momentum).sum(axis=1) / 2 / self.motor_lag
        return self.authority + reaction / np.diag(self.inertia)

    @cached_property
    def latency(self) -> float:
        """All the delay from a command to the gyro, but for the motors' lag."""
        return self.delay + self.gyro_filter

    @cached_property
    def lag_down(self) -> np.ndarray:
        return self.lag * self.lag_ratio

    @cached_property
    def motor_lag(self) -> float:
        """The mean over the rotors, up and down."""
        return float((self.lag.mean() + self.lag_down.mean()) / 2)

    @cached_property
    def rotor_momentum(self) -> np.ndarray:
        """(3, 4): each rotor's angular momentum at full speed."""
        size = self.rotor_inertia * self.max_rpm * np.pi / 30
        return -np.sign(self._drag_torque) * size * self.rotor_axis.T

    @cached_property
    def _drag_torque(self) -> np.ndarray:
        """(4,): on the body, about each rotor's own axis."""
        return (self.wrench[1:] * self.rotor_axis.T).sum(axis=0)

    @property
    def spin(self) -> list[str]:
        """Seen from above. A propeller turns against the torque that it puts on the body."""
        return ["cw" if torque > 0 else "ccw" for torque in self._drag_torque]

    @property
    def thrust_coefficient(self) -> np.ndarray:
        """(4,): K_T, in N s²."""
        return self.wrench[0] / (self.max_rpm * np.pi / 30) ** 2

    @property
    def torque_coefficient(self) -> np.ndarray:
        """(4,): K_Q, in N m s²."""
        return np.abs(self.wrench[3]) / (self.max_rpm * np.pi / 30) ** 2

    def check(self) -> None:
        """Refuse a craft that cannot fly."""
        scaled = self.wrench / np.maximum(np.abs(self.wrench).max(axis=1, keepdims=True), 1e-30)
        if (rank := np.linalg.matrix_rank(scaled, tol=1e-3)) < 4:
            raise QuadError(
                f"the mixer has rank {rank}, so thrust, roll, pitch and yaw cannot be set apart: "
                "check the rotor positions, and that diagonal rotors spin the same way"
            )
        if abs(np.sign(self.wrench[3]).sum()) == 2:
            raise QuadError("three rotors spin the same way: each diagonal needs its own way")
        if (thrust := self.full_thrust * self.top_speed**2) <= self.mass * GRAVITY:
            sagged = f" with a battery sag of {self.battery_sag:g}," * (self.battery_sag > 0)
            raise QuadError(
                f"the airframe cannot hover: its rotors give {thrust:.3g} N{sagged} "
                f"and it weighs {self.mass * GRAVITY:.3g} N"
            )
        hover = self.mixer[:, 0] * self.mass * GRAVITY
        if not 0 < hover[rotor := np.abs(hover - 0.5).argmax()] < 1:
            raise QuadError(
                f"the airframe cannot hover level: rotor {rotor + 1} would need "
                f"{hover[rotor]:.0%} of its thrust; check the centre of mass and the spins"
            )

    def to_dict(self) -> dict[str, Any]:
        return {key: np.asarray(value).tolist() for key, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Airframe":
        values: dict[str, Any] = {
            key: np.array(value, float).reshape(_SHAPES[key]) if key in _SHAPES else float(value)
            for key, value in saved.items()
            if key != "name"
        }
        return cls(name=str(saved["name"]), **values)


def check_same_layout(label: str, made_for: Airframe, flown: Airframe) -> None:
    """Refuse a controller that would drive the wrong motors on the airframe that is flown."""
    own, other = (np.angle(frame.rotor_pos[:, :2] @ [1, 1j]) for frame in (made_for, flown))
    for rotor, (expected, found) in enumerate(zip(own, other, strict=True)):
        if np.cos(expected - found) < np.cos(MOST_TURNED):
            place, other_place = (PLACES[round(x / (np.pi / 4)) % 8] for x in (expected, found))
            raise QuadError(
                f"{label} was made for another motor order: its motor {rotor + 1} is "
                f"{place}, but this airframe's is {other_place}; train on this one"
            )
    for rotor, (expected, found) in enumerate(zip(made_for.spin, flown.spin, strict=True)):
        if expected != found:
            raise QuadError(
                f"{label} was made for other spins: its motor {rotor + 1} spins {expected}, "
                f"but this airframe's spins {found}; train on this airframe"
            )
