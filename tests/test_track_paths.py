"""References: the families, their derivatives, and a user's CSV."""

from itertools import pairwise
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
    assert size(vel)[[0, -1]].max() < 0.02 and size(acc).max() < 6  # 1 m in 1 s, rest to rest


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
        ("t,x (ft),y,z\n0,0,0,0\n1,1,0,0", "one of m, .*cm, mm"),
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


def flown_csv(text):
    Path("path.csv").write_text(text, "utf-8")
    return followed(trajectories.named("path.csv").flights()[0], 0.01)


@given(
    st.sampled_from([1e-9, 0.01, 0.02, 0.035, 0.07, 0.5, 0.97, 0.999, 1.0]),
    st.sampled_from([0.0, 0.02, 0.05, 0.1, 9]),
    st.sampled_from([0.0, 0.3, 2]),
    st.sampled_from([0.0, 0.02, 0.06]),
)
def test_jumps_and_corners_give_no_spike_at_the_start_the_end_or_close_together(
    first_s, apart_s, speed, start_s
):
    def path(t):
        is_up = (t > first_s) & (t < first_s + apart_s)
        return np.column_stack([speed * np.abs(t - first_s), 0.2 * t, is_up, is_up])

    _, pos, vel, acc, jerk = followed(Mission(path, 1, 1.2, start_s=start_s))
    assert np.abs(pos[:, 2:] - 0.5).max() < 0.5 + 1e-9
    assert size(vel).max() < np.hypot(speed, 0.2) + 1e-6
    assert size(acc).max() < 1e-3 and size(jerk).max() < 0.1


def test_a_curve_keeps_its_acceleration_after_a_jump_at_its_start():
    t, _, _, acc, _ = followed(Mission(lambda t: circle(t) * (t > 0)[:, None], 2, 1))
    assert size(acc).max() < 2.26 and size(acc)[t > 0.02] == pytest.approx(2.25, abs=0.01)


def test_a_climb_stops_where_the_wait_begins():
    t, pos, *_ = flown_csv("t,x,y,z\n0,0,0,0\n1,0,0,1\n11,0,0,1\n")
    assert pos[t >= 1, 2] == pytest.approx(1, abs=0.01) and pos[:, 2].max() < 1.005


@given(st.lists(st.tuples(st.sampled_from([1, 3, 10]), *[st.integers(0, 2)] * 3), min_size=2))
def test_a_wait_stands_still_and_no_leg_goes_far_past_its_ends(legs):
    rows = np.array(legs[:8], float)
    rows[:, 0] = rows[:, 0].cumsum() - rows[0, 0]
    path = from_csv(rows).flights()[0].path
    for start, end in pairwise(rows):
        points, ends = path(np.linspace(start[0], end[0]))[:, :3], np.array([start[1:], end[1:]])
        beyond = np.abs(points - points.clip(ends.min(axis=0), ends.max(axis=0))).max()
        assert beyond < (0.02 if (ends[0] == ends[1]).all() or len(rows) < 4 else 0.35)


def test_a_level_leg_after_a_climb_is_level():
    t, pos, *_ = flown_csv("t,x,y,z\n0,0,0,0\n2,0,0,2\n4,3,0,2\n6,3,0,0\n")
    assert pos[(t >= 2) & (t <= 4), 2] == pytest.approx(2, abs=0.005)


def test_sparse_samples_of_a_circle_stay_round():
    times = np.arange(0, 9, 0.45)
    t, pos, *_ = followed(from_csv(np.column_stack([times, circle(times)])).flights()[0])
    assert size(pos[:, :3] - circle(t))[(t > 2) & (t < 6.5)].max() < 0.005


@pytest.mark.parametrize("hertz", [10, 50, 100])
def test_a_step_among_dense_samples_does_not_ring(hertz):
    times = np.arange(0, 4, 1 / hertz)
    rows = np.column_stack([times, 0.5 * times, 0 * times, times > 1, 1.5 * (times > 2)])
    t, pos, _, acc, _ = followed(from_csv(rows, "t,x,y,z,yaw").flights()[0])
    away = (np.abs(t - 1.05) > 0.06) & (np.abs(t - 2.05) > 0.06)
    assert pos[away, 2:] == pytest.approx(np.column_stack([t > 1, 1.5 * (t > 2)])[away], abs=1e-6)
    assert size(acc).max() < 0.01


@pytest.mark.parametrize(
    ("written", "flown"),
    [
        ([0, 360], [0, 360]),
        ([0, 270], [0, 270]),
        ([0, -720], [0, -720]),
        ([0, 270, 0], [0, 270, 0]),
        ([0, 10, 370, 370], [0, 10, 370, 370]),
        ([0, 90, 180, -90, 0], [0, 90, 180, 270, 360]),
        ([10, 350, 330], [10, -10, -30]),
    ],
)
def test_a_turn_is_flown_as_written_unless_it_only_wraps(written, flown):
    rows = np.array([[6 * k, 0, 0, 1, yaw] for k, yaw in enumerate(written)])
    path = from_csv(rows, "t,x,y,z,yaw (deg)").flights()[0].path
    assert np.degrees(path(rows[:, 0])[:, 3]) == pytest.approx(flown, abs=0.1)


def test_a_recorded_yaw_that_wraps_turns_on():
    times = np.arange(0, 6, 0.05)
    rows = np.column_stack([times, circle(times), np.angle(np.exp(3j * times))])
    t, pos, *_ = followed(from_csv(rows, "t,x,y,z,yaw").flights()[0])
    assert pos[t < 5.8, 3] == pytest.approx(3 * t[t < 5.8], abs=1e-4)


@pytest.mark.parametrize(
    ("heading", "quarter"),
    [
        *((name, 90) for name in ("yaw_degrees", "yaw angle (deg)", "Yaw [degrees]", "yawDeg")),
        *((name, 90) for name in ("Heading°", "psi_des_deg", "Yaw in degrees", "yaw (º)")),
        *((name, np.pi / 2) for name in ("yaw_radians", "ψ", "RefYaw", "yaw_sp [rad]")),
    ],
)
def test_a_yaw_column_is_understood_in_any_ordinary_spelling(heading, quarter):
    others = "yaw_rate,Yaw (deg/s),epsilon"
    _, pos, *_ = flown_csv(f"t,x,y,z,{heading},{others}\n0,0,0,1,0,a,b,c\n3,1,0,1,{quarter},a,b,c")
    assert pos[-1, 3] == pytest.approx(np.pi / 2, abs=1e-3)


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        *((name, "may be the yaw") for name in ("azimuth", "gimbal yaw", "yaw (turns)", "rot_z")),
        ("yaw (deg)", "line 3: the yaw may turn by 20° or by -340°: write 370°"),
    ],
)
def test_a_yaw_that_is_unclear_is_refused(heading, cause):
    with pytest.raises(QuadError, match=cause):
        flown_csv(f"t,x,y,z,{heading}\n0,0,0,1,350\n3,1,0,1,10\n")
