"""The figures that the rate study reports, under our metric keys."""

from quad_mj.tasks.task import Metrics

_AXES = ("_roll", "_pitch", "_yaw", "")
_TABLES = {  # roll, pitch, yaw and the average as printed
    "ppo_penalty": {
        "rise_ms": (34, 25, 57, 38.7),
        "settling_ms": (87, 90, 57, 78),
        "overshoot_pct": (54.8, 40.3, 4.2, 33.1),
        "steady_state_pct": (0.07, 0.54, 1.56, 0.72),
        "mae_deg_s": (0.33, 0.56, 0.92, 0.60),
        "mse_deg2_s2": (2.11, 9.05, 18.69, 9.95),
    },
    "sac": {
        "rise_ms": (70, 74, 194, 112.7),
        "settling_ms": (348, 480, 273, 363),
        "overshoot_pct": (67.4, 112.7, 27, 69),
        "steady_state_pct": (2.75, 4.68, 5.32, 4.25),
        "mae_deg_s": (7.98, 4.55, 6.56, 6.36),
        "mse_deg2_s2": (578.87, 85.43, 156.08, 273.46),
    },
    "pid": {
        "rise_ms": (82, 64, 105, 86.7),
        "settling_ms": (227, 208, 105, 180),
        "overshoot_pct": (80.3, 104.9, 4.98, 63.4),
        "steady_state_pct": (0.75, 0.26, 1.17, 0.73),
        "mae_deg_s": (7.08, 4.71, 7.58, 6.26),
        "mse_deg2_s2": (644.31, 281.29, 647.83, 524.48),
    },
}

ROWS: dict[str, dict[str, float]] = {
    agent: {
        key + axis: value
        for key, values in tables.items()
        for axis, value in zip(_AXES, values, strict=True)
    }
    for agent, tables in _TABLES.items()
}
LABELS = {"ppo_penalty": "study's PPO", "sac": "study's SAC", "pid": "study's PID"}
PROPELLER = {"density": 1.1986, "diameter": 0.133, "k_t": 1.920e-6, "k_q": 1.781e-7}


def nearest_row(agent: str) -> dict[str, Metrics]:
    """The study's row that this agent is best compared with."""
    row = "pid" if agent.startswith("pid") else "sac" if agent.endswith("sac") else "ppo_penalty"
    return {LABELS[row]: ROWS[row]}
