"""The generalist's benchmark flies the crafts that its sheets describe, and counts honestly."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from quad_mj.common import files
from quad_mj.runs.run import Run
from quad_mj.sim import Conditions, Imu, World, craft_range
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.tasks.track import generalist_benchmark as benchmark
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission

EXACT = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
TUMBLING = Mission(HOVER, attitude=(0.5, -0.3, 1.0), rate=(1, -2, 3), velocity=(4, -2, 1))


class Steady:
    task, dt, inputs, preview_s = "track", 0.01, ("gyro", "accel"), ()

    def reset(self, count):
        self.count = count

    def __call__(self, **_):
        return np.zeros((self.count, 4))


def flown(fleet, hover):
    """Open loop, with rotors that speed up and slow down."""
    fleet.sim.calm("vibration")
    for tick in range(20):
        wave = 0.1 * np.sin(tick / 3 + np.array([0, 1, 0.5, 4]))
        fleet.step(np.reshape(hover, (-1, 1)) * (1 + wave))
    return np.hstack([fleet.vel, fleet.rate, fleet.gyro, fleet.accel])


def in_like_air(fleet, missions):
    """The same air and the same longer delay for every craft, whatever was drawn."""
    crafts = fleet.craft[:]
    crafts.air_density, crafts.wind = 1.2, (2, 1, 0)
    crafts.delay = [[(each.airframe or fleet.airframe).delay + 0.002] for each in missions]
    fleet.sim.change(np.arange(fleet.count), crafts)
    return fleet


def five_inch_in_the_default_layout():
    rotors = [sheet.Rotor(position_m=(0.08 * x, 0.08 * y), spin=s) for x, y, s in sheet.X_FRAME]
    own = sheet.read(files.ASSETS / "sheets" / "five_inch.yaml")
    return sheet.build(own.model_copy(update={"rotors": rotors}))


def test_each_row_of_the_fleet_flies_as_its_own_mjcf_does():
    texts = [*benchmark.unseen_mjcfs(), *map(mjcf.shipped, benchmark.STOCK)]
    texts[texts.index(mjcf.shipped("five_inch"))] = five_inch_in_the_default_layout()
    conditions = Conditions(mjcf.shipped("cruiser"), EXACT, World(drag=1, delay_s=0.002))
    missions = [replace(TUMBLING, airframe=craft) for craft in benchmark.airframes()]
    hover = [each.airframe.hover_throttle for each in missions]
    together = flown(
        in_like_air(benchmark.fleet_on(missions, Steady(), conditions), missions), hover
    )
    for k, text in enumerate(texts):
        own = TrackFleet.on([TUMBLING], Steady(), replace(conditions, mjcf=text))
        off = np.abs(together[k] - flown(in_like_air(own, [TUMBLING]), hover[k])[0])
        assert off[:-3].max() < 1e-6, missions[k].airframe.name
        # The fleet's accelerometers are at the centre of mass, and the racer's is not quite.
        assert off[-3:].max() < (0.5 if missions[k].airframe.name == "racer" else 1e-6)


def test_the_unseen_crafts_are_those_that_were_drawn(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    draw = importlib.import_module("benchmarks.generalist.draw_crafts")
    assert files.read_yaml(files.ASSETS / "unseen_crafts.yaml") == draw.drawn()
    masses = [craft.mass for craft in benchmark.airframes()[benchmark.UNSEEN]]
    assert (len(masses), min(masses), max(masses)) == (64, pytest.approx(0.025), pytest.approx(6))


def test_a_craft_that_falls_has_no_distance():
    conditions = Conditions(mjcf.shipped("cruiser"), EXACT, World())
    flights = benchmark.flights(benchmark.airframes()[:2])
    short = [[replace(each, end_s=1) for each in missions] for missions in flights]
    paths, throws = (benchmark.fleet_on(each, Steady(), conditions) for each in short)
    found = benchmark.on_paths(paths, Steady())
    assert np.isinf(found["distance_m"]).all()
    assert found["crashes"].tolist() == [3, 3]
    assert benchmark.throws_lost(throws, Steady()).tolist() == [2, 2]


def test_copies_of_a_fleet_are_the_same_crafts_in_the_same_gusts():
    conditions = Conditions("", EXACT, World(**files.read_preset("world", "robust")))
    missions, _ = benchmark.flights(benchmark.airframes()[:2])
    one, two = (benchmark.fleet_on(missions * k, Steady(), conditions, 6) for k in (1, 2))
    for fleet in (one, two):
        for _ in range(20):
            fleet.step(np.full((fleet.count, 4), 0.4))
    assert len(np.unique(one.craft.mass)) == 6
    np.testing.assert_array_equal(two.craft.rows, np.tile(one.craft.rows, (2, 1)))
    np.testing.assert_array_equal(two.vel, np.tile(one.vel, (2, 1)))


def test_only_a_generalist_that_is_not_reactive_is_told_its_lateness():
    full, reactive = (Run.find(f"track/generalist{x}").controller() for x in ("", "_reactive"))
    assert benchmark.knowing(full, 0.01).architecture.lateness_s == 0.01
    assert benchmark.knowing(reactive, 0.01).architecture.lateness_s == 0
    assert benchmark.knowing(steady := Steady(), 0.01) is steady


def test_every_craft_is_within_the_generalists_range():
    for craft in benchmark.airframes():
        craft_range.check_in_range(craft)


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return importlib.import_module("benchmarks.generalist.tables")


def test_a_run_is_compared_with_the_mpc_craft_by_craft(study):
    mpc = study.rivals.kept()["mpc"]
    assert list(mpc.index) == [craft.name for craft in benchmark.airframes()]
    twice = mpc.assign(distance_m=2 * mpc.distance_m)
    shuffled = mpc.assign(distance_m=[*sorted(mpc.distance_m[:64]), *mpc.distance_m[64:]])
    table = study.unseen({"twice": twice, "shuffled": shuffled})
    *_, twice, shuffled = (row[table.header.index("over mpc, at its best")] for row in table.rows)
    assert twice == "2.00; 2.00"
    assert shuffled.startswith("1.00; ") and shuffled != "1.00; 1.00"


def test_it_comes_to_rest_with_longer_delays_than_it_was_trained_on(study):
    farthest, swing = study.studies.after_a_nudge(Run.find("track/generalist"), 1.5)
    assert farthest.max() < study.NEAR_M
    assert (swing < study.STILL_RAD_S).mean() > 0.9


def test_a_craft_of_the_map_has_its_cells_thrust_and_lag(study):
    for craft in study.studies.mapped_crafts():
        remade = study.studies.remade(craft, 8, 0.04)
        assert (remade.most_load, remade.lag[0]) == pytest.approx((8, 0.04))
        for key in (
            lambda x: x.peak_authority[2] / x.authority[2],
            lambda x: x.rotor_drag * x.hover_speed,
        ):
            assert key(remade) == pytest.approx(key(craft))
