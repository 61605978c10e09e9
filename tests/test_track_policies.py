"""The end-to-end architecture, and the policy over a rate controller."""

import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import SILENT, TINY, new_run
from exported import exported, flown, wandering

import quad_mj
from quad_mj import QuadError
from quad_mj.control.inputs import Inputs
from quad_mj.control.policies.learned import Clocked, LearnedController
from quad_mj.runs.run import Run
from quad_mj.sim import dynamics
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.training import job


def hovering(mission=None, **keys):
    """An env whose one craft is on a reference that stands still."""
    env = gymnasium.make("quad_mj:QuadTrack-v0", imu=dict(SILENT), trajectory=HOVER, **keys)
    env.reset(seed=0)
    batch = env.unwrapped.batch
    batch.fleet.start([mission or Mission(HOVER, yaw=0)], np.array([0]))
    batch._inputs = {name: x.copy() for name, x in batch.fleet.inputs().items()}
    batch.architecture.reset(1)
    return env, batch


@pytest.mark.parametrize("airframe", ["cruiser", "crazyflie", "five_inch"])
def test_no_action_hovers_and_every_feature_is_then_zero(airframe):
    env, batch = hovering(airframe=airframe)
    noisy = batch.fleet.airframe.gyro_noise or batch.fleet.airframe.rough_air.any()
    for _ in range(3):
        observation = env.step(np.zeros(4))[0]
    assert np.abs(observation).max() < (0.2 if noisy else 1e-4)
    assert abs(batch.fleet.vel[0, 2]) < 1e-4


def test_a_mirrored_flight_swaps_what_the_left_and_right_rotors_see():
    architecture = hovering()[1].architecture
    polar, axial = np.array([1, -1, 1]), np.array([-1, 1, -1])
    flips = {"quat": np.array([1, *axial]), "gyro": axial, "ref_yaw": -1}
    places = architecture.airframe.rotor_pos
    swapped = np.linalg.norm(places[:, None] - places * polar, axis=2).argmin(axis=1)
    seen, actions = [], np.random.default_rng(0).uniform(-1, 1, (5, 3, 4))
    for is_mirrored in (False, True):
        architecture.reset(3)
        for sample, action in zip(wandering(architecture, 5, 3), actions, strict=True):
            signs = {name: flips.get(name, polar) if is_mirrored else 1 for name in sample}
            if is_mirrored:
                sample["rotor_speed"], signs["rotor_speed"] = sample["rotor_speed"][:, swapped], 1
            inputs = Inputs(**{name: x * signs[name] for name, x in sample.items()})
            architecture.update(inputs)
            architecture.decide(action[:, swapped] if is_mirrored else action)
            architecture.throttle(inputs)
        seen.append(architecture.observe(inputs).reshape(3, 4, -1))
    assert seen[1] == pytest.approx(seen[0][:, swapped], abs=1e-9)
    assert np.abs(seen[0]).max(axis=(0, 1)).min() > 1e-3


def test_the_observer_finds_a_payload_and_a_push():
    env, batch = hovering(Mission(HOVER, yaw=0, mass_factor=1.02, push=(0.03, 0, 0), push_s=(0, 9)))
    for _ in range(400):
        env.step(np.zeros(4))
    found = batch.architecture.path.found
    assert found.state.linear[0] == pytest.approx([9.81 * 0.03 / 1.02, 0, 0], abs=0.002)
    assert found.lift[0] == pytest.approx([1 / 1.02], abs=1e-4)
    assert batch.fleet.thrust.sum() == pytest.approx(1.02 * 1.41 * 9.81, rel=1e-3)  # by the trim


@pytest.mark.parametrize("airframe", ["crazyflie", "racer", "nf1"])
def test_an_action_does_the_same_to_every_agile_craft(airframe):
    seen = hovering(airframe=airframe)[1].architecture.path
    frame = seen.airframe
    speed = seen.speed_for(frame.mixer_signs.T)
    found = dynamics.rotor_angular_acceleration(frame, speed)
    assert found == pytest.approx(np.diag([120, 120, 15]), abs=0.5)


def test_the_ablations_remove_their_inputs():
    def features(**keys):
        architecture = hovering(**keys)[1].architecture
        return architecture.features, "ref_ahead" in architecture.inputs

    assert features(mirrored=False) == (55, True)
    assert features(mirrored=False, preview_s=[]) == (40, False)
    assert features(mirrored=False, integral=False, disturbances=False) == (43, True)
    assert "rotor_speed" not in hovering(senses_rotors=False)[1].architecture.inputs
    assert features() == (4 * 52, True)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"airframe": "racer", "inner": "rate/ddpg_pid"},
        {"airframe": "racer", "inner": "rate/sac"},
    ],
)
def test_rates_and_thrust_are_flown_as_commanded(keys):
    env, batch = hovering(action="rates", **keys)
    for _ in range(40):
        env.step([0.1, 0.1, -0.1, 0.2])
    expected = [0.6, -0.6, 0.4] if keys else [0.305, -0.305, 0.036]  # the cruiser turns slowly
    assert batch.fleet.rate[0] == pytest.approx(expected, abs=0.08 if keys else 0.05)
    assert batch.fleet.thrust.sum() / batch.fleet.airframe.mass == pytest.approx(11.5, abs=0.3)


def test_a_run_over_a_learned_rate_controller_holds_it_and_exports_both_networks(monkeypatch):
    monkeypatch.setattr("quad_mj.tasks.track.trajectories.EPISODE_S", 0.3)
    Path("up.csv").write_text("t,x,y,z\n0,0,0,0\n0.3,0,0,0.1")
    shutil.copytree(Run.find("rate/ddpg_pid").path, "inner")
    words = ["task=track", "airframe=racer", "agent.action=rates", "task.inner=inner"]
    run = new_run(
        Path("run"), *words, *TINY["ppo_penalty"], "agent.validations=0", "trajectory=up.csv"
    )
    shutil.rmtree("inner")
    job.finish(run)
    controller = quad_mj.load_controller("run")
    samples = wandering(controller, 100, 3)
    expected = flown(controller, samples)
    assert controller.dt == 0.001 and expected.std() > 0.02
    for kind in ("c", "onnx"):
        assert flown(exported("run", kind), samples) == pytest.approx(expected, abs=2e-3)


def test_a_clocked_controller_decides_when_the_plain_one_does():
    plain = Run.find("spiral/ddpg_pid").controller()
    other = Run.find("spiral/ddpg_pid").controller()
    assert isinstance(plain, LearnedController) and plain.architecture.hold > 1
    clocked, samples = (
        Clocked(other.airframe, other.architecture, other.policy),
        wandering(plain, 35, 2),
    )
    assert flown(clocked, samples) == pytest.approx(flown(plain, samples), rel=0, abs=1e-12)


class NoPart:
    task, dt, inputs = "rate", 0.001, ("gyro", "setpoint")

    def __init__(self, airframe): ...


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"action": "rates", "inner": "rate/ddpg_pid"}, "another airframe, racer"),
        ({"action": "rates", "inner": "spiral/pid"}, "no rate controller"),
        ({"action": "rates", "inner": NoPart}, "must be a quad_mj.control.part.Part"),
        ({"inner": "rate/pid"}, "agent.action=rates"),
        ({"action": "torques"}, "motors, rates or gains"),
    ],
)
def test_a_wrong_inner_controller_is_refused(keys, cause):
    with pytest.raises(QuadError, match=cause):
        gymnasium.make("quad_mj:QuadTrack-v0", **keys)


def test_a_simple_noisy_law_can_fly_over_the_default_rate_loop():
    env = gymnasium.make_vec("quad_mj:QuadTrack-v0", 16, action="rates", trajectory="smooth")
    (seen, _), rng, errors = env.reset(seed=0), np.random.default_rng(0), []
    for _ in range(200):
        x, y, z = (0.7 * seen[:, :3] + 0.9 * seen[:, 3:6] + seen[:, 6:9]).T
        action = np.column_stack([0.2 * z, -0.8 * y, 0.8 * x, 0 * x])
        seen, _, crashed, _, info = env.step(action + rng.normal(0, 0.2, (16, 4)))
        errors.append(info["error"])
        assert not crashed.any()
    assert np.mean(errors) < 0.15
