"""The craft that the preflight flies: real rotors, delay and gyro noise, in calm air."""

from dataclasses import replace

from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe import typical_values as estimates
from quad_mj.sim.conditions import Conditions, World
from quad_mj.sim.plugin import rotor_spec


def realistic(conditions: Conditions) -> Conditions:
    """Rough air would hide a wobble."""
    spec = mjcf.parse(with_real_effects(conditions).mjcf)
    if numeric := spec.numeric("rough_air_deg_s2"):
        spec.delete(numeric)
    spec.compile()
    return replace(conditions, mjcf=spec.to_xml(), world=World(), threads=1)


def with_real_effects(conditions: Conditions) -> Conditions:
    """An ideal airframe gets the typical effects for its size."""
    if not (airframe := conditions.airframe).is_ideal:
        return conditions
    spec = mjcf.parse(conditions.mjcf)
    user = rotor_spec.user_values(spec.compile())
    craft = estimates.layout(airframe.rotor_pos) | {"mass_kg": airframe.mass, "rotor_drag_1_s": 0}
    for rotor, actuator in enumerate(spec.actuators):
        known = {key: values[rotor] for key, values in user.items() if values[rotor]}
        known = {key: value for key, value in known.items() if key not in estimates.REAL}
        known |= craft | {"motor_lag_s": airframe.lag[rotor]}
        typical = known | estimates.estimate(known)
        rotor_spec.set_values(actuator, typical, spec.option.timestep)
    spec.nuser_actuator = max(len(actuator.userdata) for actuator in spec.actuators)
    if numeric := spec.numeric("gyro_noise_deg_s"):
        spec.delete(numeric)
    spec.add_numeric(name="gyro_noise_deg_s", size=1, data=[typical["gyro_noise_deg_s"]])
    spec.compile()
    return replace(conditions, mjcf=spec.to_xml())
