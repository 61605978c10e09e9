"""Learning through the model's gradients."""

from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import make_conditions
from short_runs import trained

from quad_mj import QuadError
from quad_mj.agents.bptt import limit_outliers
from quad_mj.control.policies.learned import Frontend
from quad_mj.control.policies.path_policies import EndToEnd
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.sim.airframe import sheet


def test_a_diverged_craft_adds_nothing_to_a_gradient():
    by_state = np.array([[3.0, 4], [0, 5], [5, 0], [0, 500], [np.nan, 1], [np.inf, 1], [0, 0]])
    limit_outliers(*np.split(by_state.T, 2))
    assert by_state.tolist() == [[3, 4], [0, 5], [5, 0], [0, 50], [0, 0], [0, 0], [0, 0]]


def test_bptt_learns_on_a_small_craft_with_one_thread_and_its_curve_shows_it():
    Path("small.yaml").write_text(
        "{mass_kg: 0.04, arm_m: 0.04, max_thrust_n: 0.4, max_torque_n_m: 0.008, max_rpm: 30000, "
        "motor_lag_s: 0.05, ideal: true}"
    )
    Path("small.xml").write_text(sheet.convert(Path("small.yaml"))[0])
    torch.set_num_threads(2)
    words = ["task=track", "agent=bptt", "world=robust", "airframe.mjcf=small.xml", "agent.envs=16"]
    curve = trained(*words, "steps=150000").curve
    assert torch.get_num_threads() == 1
    assert curve["error"][-10:].mean() < curve["error"][:5].mean() / 2
    assert curve["reward"][-10:].mean() > curve["reward"][:5].mean()


def test_bptt_refuses_an_architecture_that_keeps_plain_state():
    class Counting(EndToEnd):
        calls = 0

        def update(self, inputs):
            self.calls += 1

    settings, conditions = Settings(config.default("task=track")), make_conditions("cruiser")
    ours = settings.frontend("motors", conditions.airframe, None).architecture
    frontend = Frontend(ours.airframe, Counting(ours.airframe, 1, ours.path))
    with pytest.raises(QuadError, match="calls"):
        settings.task.differentiable(conditions, frontend, settings.reward, 2)
