"""A fixed controller's gains, for those who would rather type them into a PID of their own."""

from typing import Any


def listed(controller: Any) -> dict[str, dict[str, Any]]:
    """Each one's value and unit, by name. Empty for a controller without fixed gains."""
    if not hasattr(controller, "gain_names"):
        return {}
    rows = list(zip(controller.gain_names, controller.gains, controller.gain_units, strict=True))
    if hasattr(controller, "derivative_filter_s"):
        rows.append(("derivative_filter", controller.derivative_filter_s, "s"))
    return {name: {"value": float(value), "unit": unit} for name, value, unit in rows}


def notes(gains: dict[str, dict[str, Any]]) -> list[str]:
    rows = [f"  {name:18}{gain['value']:10.5g}  {gain['unit']}" for name, gain in gains.items()]
    return ["Its gains are:", *rows] if rows else []
