"""A researcher's own code, as docs/extending.md shows it. Run quad-mj in the folder above."""

from my_lab.controller import Mine
from my_lab.reward import heat

__all__ = ["Mine", "heat"]
