import numpy as np
import pytest
from conftest import SILENT, quiet_conditions
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

import quad_mj
from quad_mj.analysis import metrics, statistics
from quad_mj.control.classical.cascade import Cascade
from quad_mj.control.classical.pid import RatePid
from quad_mj.sim.arrays import euler_angles

T = np.arange(1000.0)


def test_first_order_step():
    step = metrics.step_metrics(0.98 * (1 - np.exp(-T / 20)), tail=200)
    assert step.rise == step.settling == np.ceil(-20 * np.log(1 - 0.9 / 0.98))
    assert (step.overshoot, step.steady_state) == pytest.approx((0, 0.02))


def test_second_order_step():
    damping, pace = 0.3, 0.05
    root = np.sqrt(1 - damping**2)
    response = 1 - np.exp(-damping * pace * T) * np.sin(root * pace * T + np.arccos(damping)) / root
    step = metrics.step_metrics(response, tail=200)
    assert step.overshoot == pytest.approx(np.exp(-np.pi * damping / root), rel=1e-3)
    assert 2 * np.pi < step.settling * root * pace < 2.5 * np.pi  # the first dip is 14% deep


def test_what_is_never_reached_counts_as_the_window_and_as_a_failure():
    step = metrics.step_metrics(np.stack([0.5 + 0 * T, T / 500], axis=1), tail=200)
    assert (step.rise.tolist(), step.settling.tolist()) == ([1000, 450], [1000, 1000])
    assert (step.never_rose.tolist(), step.never_settled.tolist()) == ([True, False], [True, True])


@given(arrays(float, 30, elements=st.floats(-1, 2)))
def test_a_response_is_in_the_band_from_its_settling_time_and_not_just_before(response):
    step = metrics.step_metrics(response, tail=5)
    assert (np.abs(response[step.settling :] - 1) <= 0.1).all()
    assert step.settling == 0 or abs(response[step.settling - 1] - 1) > 0.1


def test_chatter_is_the_mean_change_per_step_and_motor():
    assert metrics.chatter(np.array([[0, 0.5], [0.2, 0.5], [0, 0.5]])) == pytest.approx(0.1)


@given(arrays(float, 3, elements=st.floats(-1.5, 1.5)))
def test_euler_angles_are_zyx_from_wxyz(angles):
    quat = Rotation.from_euler("ZYX", angles[::-1]).as_quat(scalar_first=True)
    assert euler_angles(quat[None])[0] == pytest.approx(angles, abs=1e-9)


def test_rate_benchmark_of_a_controller_that_does_nothing():
    idle = RatePid(quiet_conditions().airframe, np.zeros(9))
    found = quad_mj.evaluate(idle, imu=dict(SILENT)).metrics
    sizes = np.abs(np.random.default_rng(1).normal(0, 100, (64, 3)))
    sizes += 20 * (sizes < 20)
    assert found["mae_deg_s"] == pytest.approx(sizes.mean() * 2048 / 4608)
    assert found["mse_deg2_s2_yaw"] == pytest.approx((sizes[:, 2] ** 2).mean() * 2048 / 4608)
    assert (found["rise_ms"], found["settling_failures"], found["chatter"]) == (1018, 192, 0)
    assert (found["steady_state_pct"], found["idle_throttle"]) == pytest.approx(
        (100, 0.489), abs=1e-3
    )


def test_a_crash_is_reported_as_one():
    undamped = Cascade(quiet_conditions("cruiser").airframe, [20, 0.1, 1] * 3 + [10, 0.01] * 3)
    evaluation = quad_mj.evaluate(undamped, task="spiral")
    found = evaluation.metrics
    assert (found["rmse_m"], found["rmse_unseen_m"], found["crashes"]) == (None, None, 32)
    assert evaluation.table().rows[0][1] == "crash"


def test_iqm_drops_the_outer_quarters_and_its_interval_is_repeatable():
    values = [1.0, 2, 3, 4, 5, 6, 7, 100]
    first, again = (
        statistics.interquartile_mean(*values),
        statistics.interquartile_mean(*values[::-1]),
    )
    assert first == again and first.value == 4.5 and 1 < first.low < 4.5 < first.high
    assert statistics.interquartile_mean(3.0) == (3.0, None, None)
