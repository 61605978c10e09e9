"""The flight task: its pilot, its model and gradients, its margins, and what it ships."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import make_conditions, new_run, quiet_conditions, simulator
from windows import check_gradients_of

import quad_mj
from quad_mj.agents.bptt import Constant, Descent
from quad_mj.common.errors import Interrupted, QuadError
from quad_mj.control.betaflight.tune import HIGHEST_GAINS
from quad_mj.control.observer import RateObserver
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import dynamics
from quad_mj.sim.conditions import World
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate import flight, margins, pilot
from quad_mj.tasks.rate.commands import pulses
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.rate.flight import RateModel
from quad_mj.tasks.step import Reward
from quad_mj.training import job
from quad_mj.training.monitor import Monitor

FORMAT_1 = Path(__file__).parent / "fixtures/format_1/flight"
SETTINGS = Settings(config.default("experiment=flight"))
FIVE_INCH = make_conditions("five_inch")


def test_the_pilot_flies_like_the_logged_ones():
    """Two real logs have median rates of 0 to 23 deg/s, and mean slopes of 58 to 353 deg/s²."""
    flights = pilot.draw(np.random.default_rng(0), 200, FIVE_INCH.airframe)
    rates, throttle = np.degrees(flights.setpoint), flights.collective
    assert rates == pytest.approx(rates.round()) and not rates[:, 0].any()
    assert 10 < np.median(abs(rates)) < 25
    assert (abs(100 * abs(np.diff(rates[:, ::10], axis=1)).mean(axis=(0, 1)) - 205) < 150).all()
    assert 0.15 < (abs(rates).max(axis=(1, 2)) > 400).mean() < 0.35
    assert np.median(throttle) == pytest.approx(FIVE_INCH.airframe.hover_throttle, rel=0.1)
    assert (throttle.min(), throttle.max()) == pytest.approx((0.055, 1))


def test_the_model_flies_each_drawn_craft_as_mujoco_does():
    throttles = np.random.default_rng(1).uniform(0.1, 0.6, (10, 4)).repeat(15, axis=0)
    conditions = quiet_conditions("five_inch", world="flight", **{"world.cog_m": 0.01})
    (sim := simulator(conditions, 16, True, 0.4)).calm()
    model = RateModel(sim.airframe, conditions, 0.001, chatter_budget=1)
    given = SimpleNamespace(craft=sim.crafts, gyro_noise=0, air_noise=0)
    model.reset(16)
    model.start(sim, np.arange(16), given)
    for throttle in throttles:
        sim.step(throttle)
        model.step(np.tile(throttle, (16, 1)), given)
    assert sim.rate.std(axis=0).min() > 0.3
    assert model.state.rate == pytest.approx(sim.rate, rel=0.02, abs=0.05)


def differentiable(reward=SETTINGS.reward):
    frontend = SETTINGS.frontend("law", FIVE_INCH.airframe, None)
    return SETTINGS.task.differentiable(FIVE_INCH, frontend, reward, 4)


def test_gradients_match_differences():
    action, along = 0.05 * np.random.default_rng(0).normal(size=(2, 12, 4, 57))
    check_gradients_of(differentiable, action, along)


def test_a_reward_term_without_gradients_is_named():
    reward = Reward({"odd": 1}, {}, {"odd": lambda step: np.array([float(step.throttle.sum())])})
    with pytest.raises(QuadError, match=r"reward\.odd has no gradients"):
        differentiable(reward)


class Bowl:
    """Its reward is best at an action of 4, but its load reaches the budget at 2."""

    count = features = actions = 1

    def open_window(self, steps):
        return np.zeros((1, 1)), np.zeros(1, bool)

    def step(self, step, action):
        self.x = action.item()
        return np.zeros((1, 1))

    def close_window(self):
        return np.array([-1 - (self.x - 4) ** 2, self.x / 2, 0])

    def step_back(self, step, by_observation, by_scores):
        return np.array([[by_scores @ [8 - 2 * self.x, 0.5, 0]]], np.float32)


def test_the_multiplier_holds_the_load_to_its_budget():
    descent = Descent(policy := Constant(*np.array([[1.0], [0.1], [9]])), Bowl(), horizon=1)
    for _ in range(600):
        descent.update(0.03)
    assert policy.values() == pytest.approx([2], rel=0.05)


class Proportional:
    """On yaw alone; the other axes are left to drift."""

    task, dt, inputs, preview_s = "rate", 0.001, ("gyro", "setpoint", "collective"), ()

    def __init__(self, gain):
        self.mix = gain * FIVE_INCH.airframe.mixer_signs[:, 2]

    def reset(self, count):
        pass

    def __call__(self, gyro, setpoint, collective):
        return 0.3 + (setpoint - gyro)[:, 2:] * self.mix


def test_margins_agree_with_those_of_the_linear_loop():
    frame, hertz = FIVE_INCH.airframe, np.linspace(1, 200, 4000)
    by_speed, by_reaction = (x[2] for x in dynamics.effectiveness(frame))
    s = 2j * np.pi * hertz
    plant = (by_speed + by_reaction * frame.motor_lag * s) / (s * (frame.motor_lag * s + 1))
    loop = 0.2 * plant * np.exp(-s * (frame.delay + 0.0005))
    phase = np.unwrap(np.angle(loop))
    at_half_turn, at_unity = abs(phase + np.pi).argmin(), abs(abs(loop) - 1).argmin()
    gain, delay = 1 / abs(loop[at_half_turn]), (np.pi + phase[at_unity]) / abs(s[at_unity])
    found = margins.measure(Proportional(0.2), FIVE_INCH)
    assert 0.8 * gain < found["gain_margin"] < 1.05 * gain
    assert 700 * delay < found["delay_margin_ms"] < 1050 * delay
    assert not any(margins.measure(Proportional(0.2 * 1.5 * gain), FIVE_INCH).values())


def test_the_observer_runs_ahead_of_a_real_crafts_yaw():
    conditions = quiet_conditions("five_inch")
    frame, rates, estimates = conditions.airframe, [], []
    (sim := simulator(conditions, 1, True, frame.hover_speed)).calm()
    (observer := RateObserver(frame, 0.001, 12)).reset(1)
    for tick in range(150):
        throttle = frame.hover_throttle + 0.1 * np.sin(tick / 15) * frame.mixer_signs[None, :, 2]
        observer.correct(sim.rate)
        rates.append(sim.rate[0, 2].copy()), estimates.append(observer.state.rate[0, 2])
        observer.predict(throttle), sim.step(throttle)
    assert estimates[:-5] == pytest.approx(rates[5:], abs=0.07 * max(rates))


@pytest.fixture
def unmeasured(monkeypatch):
    """Spares a tiny run the benchmark's flights."""
    monkeypatch.setattr(pilot, "FLIGHT_MS", 900)
    monkeypatch.setattr(flight, "BENCHMARK_FLIGHTS", 4)
    monkeypatch.setattr(margins, "FLIGHT_MS", 100)


def test_training_lowers_the_error_and_resumes_exactly(unmeasured):
    words = "experiment=flight", "steps=20480", "agent.envs=16", "agent.lr=0.005"
    job.finish(whole := new_run("whole", *words))
    broken, rows = new_run("broken", *words), []
    with pytest.raises(Interrupted):
        job.finish(broken, Monitor(broken, lambda row, _: rows.append(row), lambda: len(rows) > 9))
    job.finish(broken)
    assert broken.controller_file.read_text() == whole.controller_file.read_text()
    untrained = whole.controller()
    untrained.policy = lambda observation: np.zeros((len(observation), 57))
    start = SETTINGS.task.benchmark().measure(untrained, whole.conditions)
    assert whole.metrics["mae_deg_s"] < 0.9 * start["mae_deg_s"]


def test_tuning_gives_whole_gains_that_the_firmware_takes(unmeasured):
    words = "agent=betaflight_tuned", "airframe=five_inch", "agent.updates=20", "agent.envs=8"
    run = quad_mj.train(*words, "agent.lr=1", out="run", threads=1)
    gains = run.controller().gains
    assert run.config["task"]["name"] == "flight" and gains[0] != 45
    assert (gains == gains.round()).all() and ((gains >= 0) & (gains <= HIGHEST_GAINS)).all()
    assert gains[3] >= gains[2] >= 7 and gains[12] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("agent=betaflight_tuned task=rate", "use task=flight"),
        ("agent=bptt task=rate", "type experiment=flight for rates, or add task=track"),
        ("experiment=flight steps=1000", "raise steps"),
        ("experiment=flight agent.horizon=600", "agent.horizon"),
        ("experiment=flight task.chatter_budget=0", "task.chatter_budget=0"),
    ],
)
def test_a_mistake_is_named_before_any_work(refused, words, cause):
    assert cause in refused("train", *words.split()) and not Path("outputs").exists()


def test_the_shipped_controller_beats_both_betaflights_within_its_budget_and_margins():
    learned, tuned, default = (
        Run.find(f"rate/{name}").metrics for name in ("flight", "betaflight_tuned", "betaflight")
    )
    assert learned["mae_deg_s"] < 0.85 * tuned["mae_deg_s"] < 0.85 * default["mae_deg_s"]
    assert max(learned["chatter"], tuned["chatter"]) <= 0.006
    assert learned["gain_margin"] >= 1.5 and learned["delay_margin_ms"] >= 3


def settled(name, setpoint, collective):
    """Rates in deg/s and motor commands, 0.4 to 0.6 s after a step, in calm air."""
    controller, conditions = Run.find(name).controller(), Run.find(name).conditions
    throttles = np.column_stack([np.full(len(collective), 0.5), *[collective] * 3])  # after launch
    steps = pulses(np.radians([setpoint] * len(collective)), (200, 1000, 800), throttles)
    fleet = RateFleet.on(steps, controller, replace(conditions, world=World()), 1)
    fleet.sim.calm()
    signals = fly(fleet, controller, ["rate", "throttle"])
    return np.degrees(signals["rate"] + fleet.gyro_bias)[-200:], signals["throttle"][-200:]


@pytest.mark.parametrize("setpoint", [[100, -60, 40], [800, 0, 0], [-800, 800, 800]])
def test_it_tracks_steps_at_any_throttle(setpoint):
    rate, throttle = settled("rate/flight", setpoint, [0, 0.5, 1])
    assert abs(rate - setpoint).mean(axis=0).max() < 0.04 * np.linalg.norm(setpoint)
    assert abs(np.diff(throttle, axis=0)).mean(axis=(0, 2)).max() < 0.03


def test_it_gives_the_throttle_that_the_pilot_asks_for():
    collective = np.linspace(0.1, 0.9, 9)
    _, throttle = settled("rate/flight", [0, 0, 0], collective)
    assert throttle.mean(axis=(0, 2)) == pytest.approx(collective, abs=0.01)


def test_held_still_at_hover_throttle_it_winds_up_only_slowly():
    controller, rng = Run.find("rate/flight").controller(), np.random.default_rng(0)
    controller.reset(1)
    inputs = {"setpoint": np.zeros((1, 3)), "collective": np.array([0.275])}
    for _ in range(1000):
        throttle = controller(gyro=np.radians(rng.normal(0.5, 0.3, (1, 3))), **inputs)
    assert throttle.max() < 0.5


def test_a_flight_run_of_format_1_flies_as_it_did():
    found = quad_mj.evaluate(FORMAT_1, threads=1).metrics
    assert found == pytest.approx(Run(FORMAT_1).metrics, rel=0.02, abs=1e-3)
