"""Any field of a raw Betaflight log, as it was logged."""

from quad_mj.logs.formats.blackbox import Flight, flights

__all__ = ["Flight", "flights"]
