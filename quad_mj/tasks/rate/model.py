"""The rate task's crafts on the equations of `dynamics`, for gradients."""

from dataclasses import dataclass

from quad_mj.control.inputs import Inputs
from quad_mj.sim.crafts import Crafts
from quad_mj.sim.world import Imperfections
from quad_mj.tasks.model import Given, Model
from quad_mj.tasks.rate.pilot import with_rough_air

STRAINED_SHARE = 0.1


@dataclass
class RateModel(Model):
    """It leaves out the air's drag and the wind."""

    gain_margin: float = 1.0  # some crafts are nominal, but answer this much more strongly

    def harden(self, crafts: Crafts, nominal: Crafts, world: Imperfections) -> None:
        strained = (world.rng.random(len(crafts)) < STRAINED_SHARE) & (self.gain_margin > 1)
        for name in (
            "wrench",
            "inertia",
            "rotor_momentum",
            "lag",
            "lag_down",
            "delay",
            "rough_air",
        ):
            getattr(crafts, name)[strained] = getattr(nominal, name)[strained]
        if not nominal.rough_air.any():
            crafts.rough_air = with_rough_air(self.airframe).rough_air
        crafts.inertia[strained] /= self.gain_margin
        crafts.rough_air[strained] *= self.gain_margin
        crafts.rotor_momentum[strained] *= (1 + self.world.rotor_inertia) ** 0.3

    def inputs(self, given: Given) -> Inputs:
        sensed = {"gyro": self.state.gyro, "rotor_speed": self.state.speed}
        return Inputs(**vars(given), **sensed)
