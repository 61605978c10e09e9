"""An airframe's MJCF, from the numbers on a data sheet."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import mujoco
import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from quad_mj import files, templates
from quad_mj.checking import Section, Size, checked
from quad_mj.errors import QuadError
from quad_mj.sim import mjcf, refusals

MAX_SHEET_BYTES = 1_000_000
MIN_RPM = 500


def _number(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError("write numbers with a decimal point, and lists in [brackets]")
    return value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, Field(gt=0)]
Vector = tuple[Number, Number, Number]


class Rotor(Section):
    position_m: Vector | tuple[Number, Number]
    spin: Annotated[Literal["cw", "ccw"], BeforeValidator(_lower)]  # seen from above


class Part(Section):
    mass_kg: Positive
    name: str = ""
    box_m: tuple[Positive, Positive, Positive] | None = None  # full lengths
    cylinder_m: tuple[Positive, Positive] | None = None  # diameter, height
    sphere_m: Positive | None = None  # diameter
    stl: str | None = None
    scale: Positive | None = None  # metres per unit of the STL
    position_m: Vector = (0, 0, 0)
    euler_deg: Vector = (0, 0, 0)

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if sum(map(bool, (self.box_m, self.cylinder_m, self.sphere_m, self.stl))) != 1:
            raise ValueError("a part needs one of box_m, cylinder_m, sphere_m and stl")
        if (self.stl is None) != (self.scale is None):
            raise ValueError("stl and scale go together; scale is 0.001 for millimetres")
        return self


class Sheet(Section):
    max_thrust_n: Positive
    max_torque_n_m: Positive
    max_rpm: Annotated[Number, Field(ge=MIN_RPM)]
    motor_lag_s: Positive
    name: str = ""
    mass_kg: Positive | None = None
    inertia_kg_m2: tuple[Positive, Positive, Positive] | None = None
    parts: Annotated[tuple[Part, ...], Field(max_length=500)] = ()
    arm_m: Positive | None = None
    rotors: Annotated[list[Rotor], Field(min_length=4, max_length=4)] | None = None
    propeller_diameter_m: Annotated[Positive, Field(le=2 * refusals.MAX_ARM_M)] | None = None
    advance_slope: Size = 0

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.arm_m is None) == (self.rotors is None):
            raise ValueError("give either arm_m or rotors")
        given = (self.mass_kg is not None, self.inertia_kg_m2 is not None, not self.parts)
        if any(given) and not all(given):
            raise ValueError("give either mass_kg and inertia_kg_m2, or parts")
        if self.inertia_kg_m2 and 2 * max(self.inertia_kg_m2) > sum(self.inertia_kg_m2):
            raise ValueError("inertia_kg_m2 is impossible: one moment exceeds the other two's sum")
        if self.advance_slope and not self.propeller_diameter_m:
            raise ValueError("advance_slope needs propeller_diameter_m")
        if self.max_torque_n_m > self.max_thrust_n / 2:
            raise ValueError("max_torque_n_m is too large for the thrust: is it in N mm or N cm?")
        return self


def read(path: Path) -> Sheet:
    with files.reading(path):
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise QuadError(f"{path} is over the limit of {MAX_SHEET_BYTES:,} bytes for a sheet")
    values = files.read_typed_yaml(path)
    if not isinstance(values, dict):
        raise QuadError(f"{path} must hold one `key: value` a line")
    try:
        return checked(Sheet, values)
    except QuadError as error:
        raise QuadError(f"{path}: {error}") from error


def to_mjcf(path: Path) -> str:
    """The checked MJCF of the sheet at `path`."""
    sheet = read(path)
    rotors = sheet.rotors or _x_frame(sheet.arm_m or 0)
    positions = np.array([(*rotor.position_m, 0)[:3] for rotor in rotors], float)
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)[np.triu_indices(4, 1)]
    arm = float(np.linalg.norm(positions[:, :2], axis=1).max())
    meshes = {n: path.parent / part.stl for n, part in enumerate(sheet.parts) if part.stl}
    if missing := [mesh for mesh in meshes.values() if not mesh.is_file()]:
        raise QuadError(f"{path}: there is no STL file {missing[0]}")
    if not gaps.min():
        raise QuadError(f"{path}: two rotors are in the same place")

    text = templates.render(
        "airframe.xml",
        sheet=sheet,
        name=sheet.name or path.stem,
        rotors=list(zip(positions, (rotor.spin for rotor in rotors), strict=True)),
        arm=arm,
        diameter=sheet.propeller_diameter_m or 0.85 * gaps.min(),
        meshes={n: mesh.resolve() for n, mesh in meshes.items()},
    )
    with mjcf.compiling(f"{path}: "):
        if meshes:
            text = mjcf.self_contained(mujoco.MjSpec.from_string(text))
        mjcf.describe(text)
    return text


def _x_frame(arm: float) -> list[Rotor]:
    """Front right, rear right, rear left, front left."""
    side = arm / math.sqrt(2)
    corners = [(1, -1, "ccw"), (-1, -1, "cw"), (-1, 1, "ccw"), (1, 1, "cw")]
    return [Rotor(position_m=(x * side, y * side), spin=spin) for x, y, spin in corners]  # type: ignore[arg-type]
