"""The figures that the two studies report, under our metric keys."""

_AXES = ("_roll", "_pitch", "_yaw", "")
_RATE_TABLES = {  # roll, pitch, yaw and the average as printed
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

PUBLISHED: dict[str, dict[str, dict[str, float]]] = {
    "rate": {
        agent: {
            key + axis: value
            for key, values in tables.items()
            for axis, value in zip(_AXES, values, strict=True)
        }
        for agent, tables in _RATE_TABLES.items()
    },
    "spiral": {
        "pid": {"yaw_rise_s": 2.5, "yaw_overshoot_pct": 15, "yaw_steady_state_rad": 0.05},
        "ddpg_pid": {"yaw_rise_s": 1.8, "yaw_overshoot_pct": 5, "yaw_steady_state_rad": 0.01},
    },
}
# The spiral study's reward per episode: first and last episode, then from and to.
EPISODE_REWARDS = (
    (1, 50, -120, -90),
    (51, 150, -90, -50),
    (151, 380, -50, -45),
    (381, 500, -45, -44),
)
PROPELLER = {"density": 1.1986, "diameter": 0.133, "k_t": 1.920e-6, "k_q": 1.781e-7}
_BEST = {"rate": "ppo_penalty", "spiral": "ddpg_pid"}
_NAMES = {"ppo_penalty": "PPO", "sac": "SAC", "pid": "PID", "ddpg_pid": "DDPG"}


def nearest_row(task: str, agent: str) -> tuple[str, dict[str, float]]:
    """The label and figures of the study's row that this agent is best compared with."""
    rows = PUBLISHED[task]
    agent = "pid" if agent.startswith("pid") else agent.removeprefix("paper_")
    agent = agent if agent in rows else _BEST[task]
    return study_label(agent), rows[agent]


def study_label(agent: str) -> str:
    return f"study's {_NAMES[agent]}"
