"""What `quad-mj fit` leaves in an airframe beside its numbers: a header, a verdict, real flight."""

import base64
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeVar
from xml.sax.saxutils import quoteattr

import numpy as np

from quad_mj.common import QuadError
from quad_mj.common.checking import Section

VERDICT_ELEMENT, EXCERPTS_ELEMENT = "fit_verdict", "fit_excerpts"
HEADER_ELEMENT = "betaflight_header"
YAW_INERTIA_SHARE = 0.9  # of roll plus pitch, in every fit; it would be 1 on a flat craft
Grade = Literal["good", "rough", "poor"]
T = TypeVar("T")


class Verdict(Section):
    """How far a fitted airframe can be trusted."""

    grade: Grade
    reasons: tuple[str, ...]  # clauses, with no capital and no full stop
    advice: str = ""  # what to fly or change for a better fit, in whole sentences

    @classmethod
    def of(cls, grade: Grade, reason: str, advice: str = "") -> "Verdict":
        return cls(grade=grade, reasons=(reason,), advice=advice)

    def added_to(self, airframe_xml: str) -> str:
        return with_text(airframe_xml, VERDICT_ELEMENT, self.model_dump_json())

    def __str__(self) -> str:
        return f"The airframe's fit is {self.grade}: {'; '.join(self.reasons)}."


@dataclass(frozen=True)
class Excerpts:
    """Stretches of real flight, none overlapping, each with `STEPS` samples `dt` apart.

    `unexplained` is the angular acceleration that the fitted craft would not have had. It takes
    the place of the airframe's rough air, and holds no gyro noise. Each stretch starts in trim, so
    a controller may start it at the first setpoint and with no I term.
    """

    dt: ClassVar[float] = 0.004
    STEPS: ClassVar[int] = 500
    RESOLUTION: ClassVar[np.ndarray] = np.array([0.002] * 3 + [0.001] + [0.02] * 3)

    setpoint: np.ndarray  # (n, STEPS, 3), in rad/s
    throttle: np.ndarray  # (n, STEPS): a controller's `collective`, so with the motors' idle
    unexplained: np.ndarray  # (n, STEPS, 3), in rad/s²

    def added_to(self, airframe_xml: str) -> str:
        counts = np.dstack([self.setpoint, self.throttle, self.unexplained]) / self.RESOLUTION
        changes = np.diff(counts.round().transpose(2, 0, 1), prepend=0).astype("<i4")
        packed = base64.b64encode(zlib.compress(changes.tobytes(), 9)).decode()
        return with_text(airframe_xml, EXCERPTS_ELEMENT, packed)

    @classmethod
    def unpacked(cls, text: str) -> "Excerpts":
        changes = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4")
        counts = changes.reshape(len(cls.RESOLUTION), -1, cls.STEPS).cumsum(axis=2)
        values = counts.transpose(1, 2, 0) * cls.RESOLUTION
        return cls(values[..., :3], values[..., 3], values[..., 4:])


def verdict_of(airframe_xml: str) -> Verdict | None:
    """None for an airframe that was not fitted to a log."""
    if "rough_air_deg_s2" not in airframe_xml:  # every fit has it
        return None
    if verdict := _read(airframe_xml, VERDICT_ELEMENT, Verdict.model_validate_json):
        return verdict
    from quad_mj.sim.airframe import mjcf  # MuJoCo is slow to import

    # A fit with no verdict shows in its header or, without one, in its assumed yaw inertia.
    roll, pitch, yaw = np.diag((airframe := mjcf.describe(airframe_xml)).inertia)
    is_assumed = abs(yaw / (roll + pitch) - YAW_INERTIA_SHARE) < 2e-5
    if header_of(airframe_xml) or (is_assumed and airframe.rough_air.all()):
        reason = "it comes from an earlier `quad-mj fit`, which gave no verdict"
        return Verdict.of("rough", reason, "Fit the log again.")
    return None


def header_of(airframe_xml: str) -> dict[str, str]:
    """Empty for an airframe that was not fitted to a log with a header."""
    lines = _read(airframe_xml, HEADER_ELEMENT, str.splitlines) or ()
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}


def excerpts_of(airframe_xml: str) -> Excerpts | None:
    """None unless the airframe was fitted to a log with setpoints."""
    return _read(airframe_xml, EXCERPTS_ELEMENT, Excerpts.unpacked)


def with_text(airframe_xml: str, name: str, text: str) -> str:
    """The airframe with one more `<custom><text>`."""
    custom = f'  <custom>\n    <text name="{name}" data={quoteattr(text)}/>\n  </custom>\n'
    return airframe_xml.replace("</mujoco>", f"\n{custom}</mujoco>")


def _read(airframe_xml: str, name: str, decode: Callable[[str], T]) -> T | None:
    from quad_mj.sim.airframe import mjcf

    element = mjcf.parse(airframe_xml).text(name)
    try:
        return decode(element.data) if element else None
    except (ValueError, zlib.error) as error:
        raise QuadError(f"the airframe's {name} is damaged: fit the log again") from error
