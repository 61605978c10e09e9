"""Controllers: sensors in, four throttles out."""

from quad_mj.control.inputs import INPUTS, Controller, Inputs, input_shapes
from quad_mj.control.part import Part, Shapes, State, all_parts, named_state
