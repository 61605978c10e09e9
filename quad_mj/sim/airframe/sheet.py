"""An airframe's MJCF, from the numbers on a data sheet."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import mujoco
import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from quad_mj.common import QuadError, files, templates
from quad_mj.common.checking import Section, checked
from quad_mj.sim.airframe import mjcf, refusals, typical_values
from quad_mj.sim.plugin import rotor_spec

MAX_SHEET_BYTES = 1_000_000
MIN_RPM = 500
# Front right, rear right, rear left, front left.
X_FRAME: Any = (1, -1, "ccw"), (-1, -1, "cw"), (-1, 1, "ccw"), (1, 1, "cw")


def _number(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError("write numbers with a decimal point, and lists in [brackets]")
    return value


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, Field(gt=0)]
Size = Annotated[Number, Field(ge=0)]
Vector = tuple[Number, Number, Number]
ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())
AS_IN_6S = BeforeValidator(lambda cells: str(cells).strip().rstrip("sS"))
ONE_FOR_ALL = BeforeValidator(lambda value: [value] * 3 if np.isscalar(value) else value)


class Rotor(Section):
    position_m: Vector | tuple[Number, Number]
    spin: Annotated[Literal["cw", "ccw"], ANY_CASE]  # seen from above

    @property
    def place(self) -> tuple[float, ...]:
        return (*self.position_m, 0.0)[:3]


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
    """What is known of a craft. A value of None is estimated."""

    name: str = ""
    mass_kg: Positive | None = None
    inertia_kg_m2: tuple[Positive, Positive, Positive] | None = None
    parts: Annotated[tuple[Part, ...], Field(max_length=500)] = ()
    arm_m: Positive | None = None
    rotors: Annotated[list[Rotor], Field(min_length=4, max_length=4)] | None = None
    propeller_diameter_m: Annotated[Positive, Field(le=2 * refusals.MAX_ARM_M)] | None = None
    advance_slope: Size = 0
    max_thrust_n: Positive | None = None
    max_torque_n_m: Positive | None = None
    max_rpm: Annotated[Number, Field(ge=MIN_RPM, le=1e6)] | None = None
    motor_kv: Annotated[Number, Field(ge=20, le=1e5)] | None = None
    cells: Annotated[int, AS_IN_6S, Field(ge=1, le=24)] | None = None
    motor_lag_s: Positive | None = None

    ideal: bool = False  # if true, the effects below are off unless they are given
    motor_lag_down_s: Positive | None = None
    rotor_inertia_kg_m2: Size | None = None
    speed_curve: Positive | None = None
    battery_sag: Size | None = None
    rotor_drag_1_s: Size | None = None
    delay_s: Annotated[Size, Field(le=refusals.MAX_DELAY_S)] | None = None
    gyro_noise_deg_s: Size | None = None
    gyro_filter_s: Annotated[Size, Field(le=refusals.MAX_DELAY_S)] = 0
    rough_air_deg_s2: Annotated[tuple[Size, Size, Size], ONE_FOR_ALL] = (0, 0, 0)

    @model_validator(mode="after")
    def _is_complete_and_possible(self) -> Self:
        if (self.arm_m is None) == (self.rotors is None):
            raise ValueError("give either arm_m or rotors")
        if (self.mass_kg is None) != bool(self.parts) or (self.parts and self.inertia_kg_m2):
            raise ValueError("give either mass_kg, with inertia_kg_m2 if you know it, or parts")
        if (self.motor_kv is None) != (self.cells is None):
            raise ValueError("motor_kv and cells go together")
        if not (self.max_rpm or self.motor_kv):
            raise ValueError("max_rpm is missing: give it, or motor_kv and cells")
        if not (self.max_thrust_n or self.propeller_diameter_m):
            raise ValueError("max_thrust_n is missing: give it, or propeller_diameter_m")
        if self.inertia_kg_m2 and 2 * max(self.inertia_kg_m2) > sum(self.inertia_kg_m2):
            raise ValueError("inertia_kg_m2 is impossible: one moment exceeds the other two's sum")
        if self.advance_slope and not self.propeller_diameter_m:
            raise ValueError("advance_slope needs propeller_diameter_m")
        if (self.max_torque_n_m or 0) > (self.max_thrust_n or math.inf) / 2:
            raise ValueError("max_torque_n_m is too large for the thrust: is it in N mm or N cm?")
        return self

    def four_rotors(self) -> list[Rotor]:
        side = (self.arm_m or 0) / math.sqrt(2)
        x_frame = [Rotor(position_m=(x * side, y * side), spin=spin) for x, y, spin in X_FRAME]
        return self.rotors or x_frame

    def known(self) -> dict[str, Any]:
        places = np.array([rotor.place for rotor in self.four_rotors()])
        mass = {"mass_kg": self.mass_kg or sum(part.mass_kg for part in self.parts)}
        return self.model_dump(exclude_none=True) | mass | typical_values.layout(places)

    def estimated(self) -> dict[str, Any]:
        """Typical values for the keys that are left out."""
        from_parts = {"inertia_kg_m2": None} if self.parts else {}
        return typical_values.estimate(self.known() | from_parts, self.ideal)


def read(path: Path) -> Sheet:
    with files.reading(path):
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise QuadError(f"{path} is over the limit of {MAX_SHEET_BYTES:,} bytes for a sheet")
    values = files.read_yaml(path, files.TypedByHand)
    if not isinstance(values, dict):
        raise QuadError(f"{path} must hold one `key: value` a line")
    with mjcf.compiling(f"{path}: "):
        return checked(Sheet, values)


def convert(path: Path) -> tuple[str, dict[str, Any]]:
    """The checked MJCF of the sheet at `path`, and what had to be estimated."""
    sheet = read(path)
    with mjcf.compiling(f"{path}: "):
        named = sheet.model_copy(update={"name": sheet.name or path.stem})
        return build(named, path.parent), sheet.estimated()


def build(sheet: Sheet, folder: Path = Path()) -> str:
    """The checked MJCF of a sheet, whose STL files lie relative to `folder`."""
    meshes = {n: folder / part.stl for n, part in enumerate(sheet.parts) if part.stl}
    if missing := [mesh for mesh in meshes.values() if not mesh.is_file()]:
        raise QuadError(f"there is no STL file {missing[0]}")
    values = sheet.known() | sheet.estimated()
    text = templates.render(
        "airframe.xml",
        sheet=values,
        arm=values["arm_m"],
        rotors=[(rotor.place, rotor.spin) for rotor in sheet.four_rotors()],
        user=rotor_spec.user_from(values),
        samples=rotor_spec.samples_for(values.get("delay_s", 0), mujoco.MjOption().timestep),
        meshes={n: mesh.resolve() for n, mesh in meshes.items()},
    )
    with mjcf.compiling():
        if meshes:
            text = mjcf.self_contained(mujoco.MjSpec.from_string(text))
        mjcf.describe(text)
    return text
