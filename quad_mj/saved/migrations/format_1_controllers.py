"""controller.json of format 1, which named one of five control laws and its options."""

from typing import Any

from quad_mj.tracing.network import Network

Saved = dict[str, Any]


def migrated(saved: Saved) -> Saved:
    policy, options = saved["policy"], saved["options"]
    part = _LAWS[saved["law"]](**options)
    if policy is None:
        return {"airframe": saved["airframe"], "part": part["settings"]["pid"], "policy": None}
    network = Network.from_layers(policy["weights"], policy["biases"], policy["squash"])
    return {"airframe": saved["airframe"], "part": part, "policy": network.to_dict()}


def _part(name: str, **settings: Any) -> Saved:
    return {"class": name, "settings": settings}


def _errors() -> Saved:
    return _part("ErrorFeatures", dt=0.001)


def _rate_motors(hold: int, observer_hz: float, delay_s: float, pilot: bool, **more: Any) -> Saved:
    observer = _part("RateObserver", dt=0.001, bandwidth_hz=observer_hz, delay_s=delay_s)
    name = "PilotedRateMotors" if pilot else "RateMotors"
    return _part(name, hold=hold, observer=observer, **more)


def _rate_pid(gains: Any, derivative_filter_s: float, published: bool, **more: Any) -> Saved:
    pid = _part("RatePid", gains=gains, derivative_filter_s=derivative_filter_s)
    errors = _errors() if published else None
    return _part("RateScheduling", pid=pid, published=errors, **more)


def _cascade(gains: Any, feedforward: bool, **more: Any) -> Saved:
    pid = _part("Cascade", gains=gains, feedforward=feedforward)
    return _part("CascadeScheduling", pid=pid, **more)


def _spiral_motors(guidance_gains: Any, **more: Any) -> Saved:
    return _part("GuidedMotors", position_gains=guidance_gains, **more)


def _published(hold: int) -> Saved:
    return _part("StudyRateMotors", hold=hold, errors=_errors())


_LAWS: dict[str, Any] = {
    "rate_motors": _rate_motors,
    "rate_motors_published": _published,
    "rate_pid": _rate_pid,
    "cascade": _cascade,
    "spiral_motors": _spiral_motors,
}
