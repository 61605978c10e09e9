"""The figures that the spiral study reports, under our metric keys."""

from quad_mj.tasks.task import Metrics

ROWS: dict[str, dict[str, float]] = {
    "pid": {"yaw_rise_s": 2.5, "yaw_overshoot_pct": 15, "yaw_steady_state_rad": 0.05},
    "ddpg_pid": {"yaw_rise_s": 1.8, "yaw_overshoot_pct": 5, "yaw_steady_state_rad": 0.01},
}
LABELS = {"pid": "study's PID", "ddpg_pid": "study's DDPG"}
# The spiral study's reward per episode: first and last episode, then from and to.
EPISODE_REWARDS = (
    (1, 50, -120, -90),
    (51, 150, -90, -50),
    (151, 380, -50, -45),
    (381, 500, -45, -44),
)


def nearest_row(agent: str) -> dict[str, Metrics]:
    """The study's row that this agent is best compared with."""
    row = "pid" if agent.startswith("pid") else "ddpg_pid"
    return {LABELS[row]: ROWS[row]}
