"""References: the families, their derivatives, and a user's CSV."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quad_mj import QuadError
from quad_mj.tasks.track import families, trajectories
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.paths import SampledPaths
from quad_mj.tasks.track.trajectories import FAMILIES


def followed(mission, dt=0.002):
    """The times, then position, velocity, acceleration and jerk, each (k, 4) with the yaw."""
    paths, times = SampledPaths(1), np.arange(0, mission.end_s - mission.start_s, dt)
    paths.sample(0, mission)
    found = np.zeros((len(times), 4, 4, 1))
    for time, out in zip(times, found, strict=True):
        paths.follow(np.array([time]), out)
    return times + mission.start_s, *found[..., 0].transpose(1, 0, 2)


def size(vectors):
    return np.linalg.norm(vectors[:, :3], axis=1)


def from_csv(rows, header="t,x,y,z", digits=6):
    np.savetxt("path.csv", rows, f"%.{digits}f", ",", header=header, comments="")
    return trajectories.named("path.csv")


def circle(t):
    return np.column_stack([np.cos(1.5 * t), np.sin(1.5 * t), 0.1 * t])


def test_the_fast_eight_and_its_derivatives_match_the_formula_once_eased_in():
    t, *found = followed(FAMILIES["eight"].flights()[0])
    pace, late = 2 * np.pi / 3.5, t > 2.2
    for order, (values, tolerance) in enumerate(zip(found, (1e-6, 1e-4, 1e-2, 0.4), strict=True)):
        angle, shift = pace * (t[late] - 1), order * np.pi / 2
        assert values[late, 0] == pytest.approx(pace**order * np.cos(angle + shift), abs=tolerance)
        sideways = (2 * pace) ** order * np.sin(2 * angle + shift) / 2
        assert values[late, 1] == pytest.approx(sideways, abs=tolerance)
    assert size(found[1])[0] < 1e-3 and size(found[2])[0] < 0.01


def test_smooth_paths_start_at_rest_and_peak_between_2_and_6():
    flights = [followed(flight, 0.02) for flight in FAMILIES["smooth"].flights()]
    peaks = [size(acc).max() for *_, acc, _ in flights]
    assert 1.95 < min(peaks) < 3 and 5 < max(peaks) < 6.1
    assert all(size(vel)[0] < 1e-3 for _, _, vel, *_ in flights)


@pytest.mark.parametrize("name", ["zigzag", "star"])
def test_corners_are_exact_and_neither_ring_nor_spike(name):
    for flight in FAMILIES[name].flights()[:2]:
        t, pos, vel, acc, jerk = followed(flight)
        assert pos[:, :3] == pytest.approx(flight.path(t), abs=1e-9)
        assert vel[:-1] == pytest.approx(np.diff(pos, axis=0) / 0.002, abs=1e-6)
        assert size(acc).max() < 1e-6 and size(jerk).max() < 1e-5
        corners = t[1:][size(np.diff(vel, axis=0)) > 1e-3]
        if name == "zigzag":
            assert (np.abs(pos[:, :3]) <= [1, 1, 0.3]).all()
            assert np.diff(corners) == pytest.approx([1.25] * (len(corners) - 1), abs=0.26)
        else:
            assert size(flight.path(corners)) == pytest.approx(1)
            assert min(abs(size(vel) - speed).max() for speed in (0.5, 1)) < 0.002


@given(st.floats(0.3, 0.7), st.floats(0.1, 3), st.sampled_from([0.0, 0.5]), st.integers(0, 25))
def test_a_corner_or_a_jump_between_samples_gives_no_spike(corner_s, speed, jump, start):
    def path(t):
        return np.outer(speed * np.abs(t - corner_s) + jump * (t > corner_s), [1, 0, 0])

    t, pos, vel, acc, _ = followed(Mission(path, 2, 1, start_s=0.02 * start))
    away = np.abs(t - corner_s) > 0.02
    assert pos[away, :3] == pytest.approx(path(t[away]), abs=1e-7)
    assert size(vel) == pytest.approx(speed, abs=1e-4) and size(acc).max() < 1e-3


def test_a_path_may_give_a_yaw_and_is_never_asked_about_the_past():
    def path(t):
        assert t.min() >= 0
        return np.column_stack([circle(t), np.angle(np.exp(2j * t))])

    t, pos, vel, *_ = followed(Mission(path, 5, 4, start_s=0.04))
    assert pos[:, 3] == pytest.approx(2 * t) and vel[:, 3] == pytest.approx(2)


def test_the_clock_eases_in_smoothly():
    rate = np.diff(families.eased(np.arange(0, 3, 1e-3))) / 1e-3
    assert rate[[0, 1000, 2000, -1]] == pytest.approx([0, 0.5, 1, 1], abs=1e-3)


def test_sparse_waypoints_get_a_smooth_curve_through_them_from_rest_to_rest():
    rows = np.array([[0, 0, 0, 0], [2, 1, 0, 1], [3, 1, 1, 1], [7, 0, 0, 0]])
    (flight,) = from_csv(rows + np.array([100, 0, 0, 0]), digits=0).flights()
    _, _, vel, acc, _ = followed(flight)
    assert flight.end_s == 7 and flight.path(rows[:, 0]) == pytest.approx(
        np.column_stack([rows[:, 1:], np.zeros(4)]), abs=1e-3
    )
    assert size(vel)[[0, -1]].max() < 0.02 and size(acc).max() < 3


@pytest.mark.parametrize(("hertz", "digits"), [(10, 3), (50, 2), (100, 2), (333, 3), (1000, 3)])
def test_rounded_samples_give_no_spikes(hertz, digits):
    times = np.arange(0, 8, 1 / hertz)
    np.savetxt(
        "path.csv",
        np.column_stack([times, circle(times)]),
        ["%.6f", *[f"%.{digits}f"] * 3],
        ",",
        header="t,x,y,z",
        comments="",
    )
    t, pos, _, acc, _ = followed(trajectories.named("path.csv").flights()[0])
    assert size(pos[:, :3] - circle(t))[t < 7.8].max() < 0.6 * 10**-digits + 1e-3
    assert size(acc[t < 7.8, :3] + 2.25 * circle(t[t < 7.8]) * [1, 1, 0]).max() < 0.8


def test_dense_samples_keep_their_corners():
    star, times = families.star(1.0), np.arange(0, 9, 0.01)
    found = from_csv(np.column_stack([times, star(times)]), digits=3)
    t, pos, _, acc, _ = followed(found.flights()[0])
    assert size(pos[:, :3] - star(t))[t < 8.8].max() < 1e-3
    assert size(acc).max() < 0.5 and not found.notes


def test_smoothing_that_moves_the_path_is_reported():
    times = np.arange(0, 3, 0.01)
    shaken = np.column_stack([times, 0.1 * np.sin(40 * times), 0 * times, 0 * times])
    assert "smoothing moves the path by up to 0.1" in from_csv(shaken).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y,z,yaw\n0,0,0,0,0\n1.5,1,0.5,2,1.5707963\n",
        "\ufeffMy path\r\nTime (ms);X (cm);y_mm;Z [m];Yaw \uff08deg\uff09\r\n0;0;0;0;0\r\n1500;100;500;2,0;90\r\n",
        "label,pos_z,pos_y,pos_x,yaw_deg,time_s\na,0,0,0,0,10\n\nb,2,0.5,1,90,11.5",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text):
    Path("path.csv").write_text(text, "utf-8", newline="")
    assert trajectories.held("path.csv")["samples"] == "0 0 0 0 0; 1.5 1 0.5 2 1.570796"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it must be a UTF-8 CSV with the columns time, x, y, z"),
        ("time,gyroADC[0]\n0,0", "no header names a column for x, y, z"),
        ("t,x,y\n0,0,0\n1,1,1", "column for z"),
        ("t,x,y,z\n", "at least two rows"),
        ("t,x,y,z\n0,0,0,0", "at least two rows"),
        ("t,x,y,z\n0,0,0,0\n1,nan,0,0", "line 3"),
        ("t,x,y,z\n0,0,0,0\n2,1,0,0\n1,0,0,0", "runs backwards at line 4"),
        ("t,x,y,z\n0,0,0,0\n0,1,0,0", "stands still at line 3"),
        ("t,x,y,z\n0,0,0,0\n5000,1,0,0", r"time \(ms\)"),
        ("t,x,y,z\n0,0,0,0\n1,1000,0,0", r"x \(mm\)"),
        ("t,x (ft),y,z\n0,0,0,0\n1,1,0,0", "one of m, cm, mm"),
        ("t,x,y,z,yaw\n0,0,0,0,0\n1,1,0,0,90", r"yaw \(deg\)"),
    ],
)
def test_a_bad_csv_is_refused_by_name_and_cause(text, cause):
    Path("path.csv").write_text(text)
    with pytest.raises(QuadError, match=f"path.csv.*{cause}"):
        trajectories.named("path.csv")


def test_no_training_episode_meets_a_drawn_benchmark_flight():
    rng, times = np.random.default_rng(0), np.array([5.0])
    for name in ("smooth", "zigzag"):
        tested = np.vstack([flight.path(times) for flight in FAMILIES[name].flights(66)])
        trained = np.vstack([FAMILIES[name].episode(rng).path(times) for _ in range(100)])
        assert len(np.unique(np.vstack([tested, trained]), axis=0)) == 166
