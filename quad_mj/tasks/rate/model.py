"""The rate task's crafts on the equations of `dynamics`, for gradients."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.sim import dynamics
from quad_mj.tasks.model import Model, Named
from quad_mj.tasks.rate.commands import Commands


@dataclass
class RateModel(Model):
    """It leaves out the air's drag and the wind."""

    def draw_given(self, rng: np.random.Generator, commands: Commands) -> Named:
        """(crafts, ticks, ·), from commands with a knot at every tick."""
        collective = np.asarray(commands.collective)[..., None]
        noises = self.draw_noises(rng, commands.setpoint.shape)
        return {"setpoint": commands.setpoint, "collective": collective, **noises}

    def start(self, craft: SimpleNamespace, given: SimpleNamespace) -> None:
        """At rest, with the rotors at the collective."""
        state, throttle = self.state, np.tile(given.collective, 4)
        state.speed = dynamics.steady_speed(self.airframe, throttle)
        state.sent, state.gyro = np.tile(throttle, self.depth), craft.bias

    def inputs(self, craft: SimpleNamespace, given: SimpleNamespace) -> Inputs:
        signals = {"gyro": self.state.gyro, "rotor_speed": self.state.speed}
        return Inputs(**signals, setpoint=given.setpoint, collective=given.collective[:, 0])

    def signals_for_rewards(self, craft: SimpleNamespace, given: SimpleNamespace) -> Named:
        return vars(self.inputs(craft, given)) | {"rate": self.state.rate, "gyro_bias": craft.bias}
