"""The MuJoCo actuator plugin `quad_mj.rotor`, compiled by numba so that no C compiler is needed.

A rotor's activation is its speed as a fraction of the maximum, and MuJoCo's `filterexact` makes
it lag the throttle. The plugin turns it into the force `speed² (1 − slope J)`, where J = V/(nD)
is the advance ratio. The actuator's gear scales that into thrust and drag torque. For a real rotor
it also steers the lag, and turns and brakes the body, by the equations of `dynamics.py`.
"""

import ctypes
import math
from collections import namedtuple
from functools import cache
from typing import Any

import mujoco
import numba
from numba import float64, int32, int64, intp
from numba.extending import intrinsic, register_jitable

from quad_mj.common import QuadError
from quad_mj.common.kernel import callback
from quad_mj.sim.plugin import structs

PLUGIN = "quad_mj.rotor"
# An actuator's `user` values, most by their sheet keys. The last four are off if zero or left out.
USER_VALUES = (
    *("max_rpm", "propeller_diameter_m", "advance_slope"),
    *("rotor_inertia_kg_m2", "speed_curve", "battery_sag", "rotor_drag_n_s_m"),
)
_DYNPRM_WIDTH = int(mujoco.mjNDYN)

_MODEL_ARRAYS = (
    *("actuator_plugin", "actuator_actadr", "actuator_outadr", "actuator_trnid", "actuator_user"),
    *("actuator_dynprm", "actuator_gear", "site_bodyid", "body_rootid", "body_weldid"),
    *("body_dofadr", "body_dofnum"),
)
_DATA_ARRAYS = (
    *("act", "act_dot", "actuator_force", "site_xpos", "site_xmat", "cvel", "cdof"),
    *("xmat", "subtree_com", "qfrc_passive"),
)
_MODEL_VALUES = ("nactuator", "nuser_actuator", "opt.wind", "opt.timestep")
_FIELDS = [name.removeprefix("opt.") for name in _MODEL_ARRAYS + _MODEL_VALUES + _DATA_ARRAYS]
Offsets = namedtuple("Offsets", _FIELDS)  # type: ignore[misc]
Rotor = namedtuple("Rotor", [*USER_VALUES, "lag", "lag_down", "site", "body", "state", "output"])  # type: ignore[misc]


def _cast(_context: Any, _address: Any, kind: Any) -> Any:
    """Cast an address to a pointer to `kind`."""
    pointer = numba.types.CPointer(kind.instance_type)

    def cast(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(pointer))

    return pointer(intp, kind), cast


_pointer: Any = intrinsic(_cast)


@register_jitable
def _array(field: int, kind: Any) -> Any:
    """The array that the pointer field at this address points to."""
    return _pointer(_pointer(field, intp)[0], kind)


@register_jitable
def _inflow(m: int, d: int, at: Any, site: int) -> float:
    """The site's speed through the air along its own z axis, in m/s."""
    body = _array(m + at.site_bodyid, int32)[site]
    root = _array(m + at.body_rootid, int32)[body]
    position, frame = _array(d + at.site_xpos, float64), _array(d + at.site_xmat, float64)
    twist, centre = _array(d + at.cvel, float64), _array(d + at.subtree_com, float64)
    speed = 0.0
    for x in range(3):
        y, z = (x + 1) % 3, (x + 2) % 3
        velocity = twist[6 * body + 3 + x] - _pointer(m + at.wind, float64)[x]
        velocity += twist[6 * body + y] * (position[3 * site + z] - centre[3 * root + z])
        velocity -= twist[6 * body + z] * (position[3 * site + y] - centre[3 * root + y])
        speed += velocity * frame[9 * site + 3 * x + 2]
    return speed


@register_jitable
def _is_ours(m: int, at: Any, index: int, instance: int) -> bool:
    """Whether this actuator is a rotor of this instance, and whole enough to be read safely."""
    return bool(
        _array(m + at.actuator_plugin, int32)[index] == instance
        and _array(m + at.actuator_actadr, int32)[index] >= 0
        and _pointer(m + at.nuser_actuator, int64)[0] >= 3
    )


@register_jitable
def _rotor(m: int, at: Any, index: int) -> Any:
    user, width = _array(m + at.actuator_user, float64), _pointer(m + at.nuser_actuator, int64)[0]
    dynprm, row = _array(m + at.actuator_dynprm, float64), index * width
    site = _array(m + at.actuator_trnid, int32)[2 * index]
    return Rotor(  # type: ignore[call-arg]
        user[row],
        user[row + 1],
        user[row + 2],
        user[row + 3] if width > 3 else 0.0,
        user[row + 4] if width > 4 else 0.0,
        user[row + 5] if width > 5 else 0.0,
        user[row + 6] if width > 6 else 0.0,
        dynprm[_DYNPRM_WIDTH * index],
        dynprm[_DYNPRM_WIDTH * index + 1],
        site,
        _array(m + at.body_weldid, int32)[_array(m + at.site_bodyid, int32)[site]],
        _array(m + at.actuator_actadr, int32)[index],
        _array(m + at.actuator_outadr, int32)[index],
    )


@register_jitable
def _throttle(d: int, at: Any, rotor: Any) -> float:
    """The delayed and clipped command, which MuJoCo leaves only in the slope of its filter."""
    speed, slope = _array(d + at.act, float64), _array(d + at.act_dot, float64)
    return max(speed[rotor.state] + rotor.lag * slope[rotor.state], 0.0)


@register_jitable
def _load(m: int, d: int, at: Any, instance: int) -> float:
    """The mean squared throttle of an instance's rotors, which share a battery."""
    total, count = 0.0, 0
    for index in range(_pointer(m + at.nactuator, int64)[0]):
        if _is_ours(m, at, index, instance):
            total, count = total + _throttle(d, at, _rotor(m, at, index)) ** 2, count + 1
    return total / count


@register_jitable
def _steer(m: int, d: int, at: Any, rotor: Any, load: float) -> float:
    """Set the filter's slope so that its step is a real rotor's. Return the mean slope."""
    speed, dt = _array(d + at.act, float64)[rotor.state], _pointer(m + at.timestep, float64)[0]
    voltage = 1 / (1 + rotor.battery_sag / (1 - rotor.battery_sag) * load)
    gap = (_throttle(d, at, rotor) * voltage) ** (rotor.speed_curve or 1.0) - speed
    filter_share = 1 - math.exp(-dt / rotor.lag)
    share = 1 - math.exp(-dt / rotor.lag_down) if gap < 0 and rotor.lag_down else filter_share
    _array(d + at.act_dot, float64)[rotor.state] = gap * share / (filter_share * rotor.lag)
    return gap * share / dt


@register_jitable
def _turn_body(m: int, d: int, at: Any, rotor: Any, speed_slope: float) -> None:
    """Apply −dh/dt − ω × h, for the rotor's angular momentum h. No gear can carry that torque."""
    gear, frame = _array(m + at.actuator_gear, float64), _array(d + at.site_xmat, float64)
    thrust, drag = _vector(gear, 6 * rotor.output), _vector(gear, 6 * rotor.output + 3)
    momentum = rotor.rotor_inertia_kg_m2 * rotor.max_rpm * math.pi / 30
    size = math.copysign(momentum, -_dot(thrust, drag)) / math.sqrt(_dot(thrust, thrust))
    hx = size * _dot(_vector(frame, 9 * rotor.site), thrust)  # at full speed, in world axes
    hy = size * _dot(_vector(frame, 9 * rotor.site + 3), thrust)
    hz = size * _dot(_vector(frame, 9 * rotor.site + 6), thrust)

    wx, wy, wz = _vector(_array(d + at.cvel, float64), 6 * rotor.body)
    speed = _array(d + at.act, float64)[rotor.state]
    torque = (
        -speed_slope * hx - speed * (wy * hz - wz * hy),
        -speed_slope * hy - speed * (wz * hx - wx * hz),
        -speed_slope * hz - speed * (wx * hy - wy * hx),
    )
    _apply(m, d, at, rotor.body, torque, (0.0, 0.0, 0.0))


@register_jitable
def _brake_body(m: int, d: int, at: Any, rotor: Any) -> None:
    """Rotor drag, against the airspeed of the centre of mass in the body's x-y plane."""
    body, wind = rotor.body, _pointer(m + at.wind, float64)
    x, y, z = _vector(_array(d + at.cvel, float64), 6 * body + 3)
    x, y, z, frame = x - wind[0], y - wind[1], z - wind[2], _array(d + at.xmat, float64)
    up = frame[9 * body + 2], frame[9 * body + 5], frame[9 * body + 8]
    climb = _dot(up, (x, y, z))
    drag = rotor.rotor_drag_n_s_m * _array(d + at.act, float64)[rotor.state]
    force = drag * (climb * up[0] - x), drag * (climb * up[1] - y), drag * (climb * up[2] - z)
    _apply(m, d, at, body, (0.0, 0.0, 0.0), force)


@register_jitable
def _apply(m: int, d: int, at: Any, body: int, torque: Any, force: Any) -> None:
    """In world axes, at the centre of mass."""
    first, axes = _array(m + at.body_dofadr, int32)[body], _array(d + at.cdof, float64)
    for dof in range(first, first + _array(m + at.body_dofnum, int32)[body]):
        turning, moving = _vector(axes, 6 * dof), _vector(axes, 6 * dof + 3)
        _array(d + at.qfrc_passive, float64)[dof] += _dot(turning, torque) + _dot(moving, force)


@register_jitable
def _vector(array: Any, start: int) -> Any:
    return array[start], array[start + 1], array[start + 2]


@register_jitable
def _dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@cache
def register() -> object:
    """Register the plugin with MuJoCo, once. The cached result keeps its code alive."""
    at = _checked_offsets()

    # A closure, because numba keys its cache on closed-over values: new offsets recompile.
    @callback(numba.void(intp, intp, int32, int32))
    def forces(m: int, d: int, instance: int, _capability: int) -> None:
        load = _load(m, d, at, instance)
        for index in range(_pointer(m + at.nactuator, int64)[0]):
            if not _is_ours(m, at, index, instance):
                continue
            rotor = _rotor(m, at, index)
            speed = _array(d + at.act, float64)[rotor.state]
            force = speed * speed
            if rotor.advance_slope != 0:
                loss = rotor.advance_slope * speed * _inflow(m, d, at, rotor.site)
                force = max(force - loss / (rotor.max_rpm / 60 * rotor.propeller_diameter_m), 0.0)
            _array(d + at.actuator_force, float64)[rotor.output] = force
            shapes_speed = rotor.speed_curve or rotor.battery_sag or rotor.lag_down
            if shapes_speed or rotor.rotor_inertia_kg_m2:
                _turn_body(m, d, at, rotor, _steer(m, d, at, rotor, load))
            if rotor.rotor_drag_n_s_m:
                _brake_body(m, d, at, rotor)

    structs.register_actuator(PLUGIN.encode(), forces.address)
    return forces


def _checked_offsets() -> Any:
    """The pointers that lie there must be the arrays that the bindings expose."""
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><freejoint/><geom size="1"/><site name="s"/></body></worldbody>'
        '<actuator><general site="s" dyntype="filter" user="1"/></actuator></mujoco>'
    )
    at = Offsets(
        *(structs.offset("mjModel", name) for name in _MODEL_ARRAYS + _MODEL_VALUES),
        *(structs.offset("mjData", name) for name in _DATA_ARRAYS),
    )
    for owner, names in ((model, _MODEL_ARRAYS), (mujoco.MjData(model), _DATA_ARRAYS)):
        pointers = [ctypes.c_void_p.from_address(owner._address + getattr(at, x)) for x in names]
        if [x.value for x in pointers] != [getattr(owner, name).ctypes.data for name in names]:
            raise QuadError(
                f"the rotor plugin cannot read the structs of MuJoCo {mujoco.__version__}: "
                "install mujoco~=4.2.0"
            )
    return at
