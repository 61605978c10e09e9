"""Flight logs: reading them, and fitting an airframe to one."""

from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.reading import read

__all__ = ["FlightLog", "read"]
