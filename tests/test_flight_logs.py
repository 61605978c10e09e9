from pathlib import Path

import numpy as np
import pytest

from quad_mj import logs
from quad_mj.common.errors import QuadError
from quad_mj.logs.formats import csv_table
from quad_mj.runs.run import Run

PLAIN = (
    "time_s,roll_deg_s,pitch_deg_s,yaw_deg_s\n1.000,0,10.5,-20\n1.002,5,10,-20\n1.004,15,0,1e-3\n"
)
RATES = np.array([[0, 10.5, -20], [5, 10, -20], [15, 0, 0.001]])
COLUMNS = "loopIteration, time (us), setpoint[0], setpoint[1], setpoint[2], setpoint[3], gyroADC[0], gyroADC[1], gyroADC[2], flags"
ROWS = "".join(
    f"{n}, {7000000 + 2000 * n}, {r}, {p}, {y}, 250, 1, 2, 3, ANGLE|AIR\n"
    for n, (r, p, y) in enumerate(RATES)
)
EXPLORER = '"Product","Blackbox"\n"rates","70,70,70"\n' + ",".join(
    f'"{name}"' for name in COLUMNS.replace(" (us)", "").split(", ")
)


def read(text, **units):
    Path("log.csv").write_bytes(text.encode())
    return logs.read(Path("log.csv"), **units)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").upper(),
        'My "first flight\n\n' + PLAIN.replace("\n", "\n\n,,,\n"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("time_s", "Time (s)").replace("_deg_s", " rate [°/s]"),
        "yaw (deg/s),t (ms),note,pitch (deg/s),roll (deg/s)\n-20,0,a,10.5,0\n-20,2,,10,5\n0.001,4,b,0,15\n",
        f"{COLUMNS}\n{ROWS}",
        f"{EXPLORER}\n{ROWS.replace(' ', '')}",
    ],
)
def test_every_way_of_saving_gives_the_same_log(text):
    log = read(text)
    assert log.time == pytest.approx([0, 0.002, 0.004])
    assert np.degrees(log.setpoint) == pytest.approx(RATES)


def test_betaflight_gives_its_gyro_and_throttle():
    log = read(f"{COLUMNS}\n{ROWS}")
    assert np.degrees(log.gyro[0]) == pytest.approx([1, 2, 3])
    assert log.throttle == pytest.approx([0.25] * 3)


@pytest.mark.parametrize(
    "modes",
    [
        ("1", "3", "5"),
        ("ARM|AIRMODE", "ARM|ANGLE", "ARM|GPSRESCUE"),
        ("ANGLE_MODE", "ANGLE_MODE|HORIZON_MODE", "ANGLE_MODE|MAG"),
        ("0", "", "ARM|HORIZON"),
    ],
)
def test_a_csv_gives_its_modes_as_bits_or_as_names(modes):
    rows = ROWS.replace("ANGLE|AIR", "{}").format(*modes)
    log = read(f"{COLUMNS.replace('flags', 'flightModeFlags (flags)')}\n{rows}")
    assert log.self_levelling.tolist() == [False, True, True]


def betaflight_csv(scale, stick=True, header="", peak=200):
    """Three rows that command `peak` deg/s of roll, with the rates and the sticks times `scale`."""
    names = f"time,{'rcCommand[3],' * stick}setpoint[0],setpoint[1],setpoint[2],setpoint[3],gyroADC[0],gyroADC[1],gyroADC[2]"
    row = f"{f'{1350 * scale},' * stick}{peak * scale},0,0,320,{190 * scale},0,0"
    return f"{header}{names}\n" + "".join(f"{2000 * n},{row}\n" for n in range(3))


HIGH, LOW = (f'"Product","Blackbox"\n"blackbox_high_resolution",{on}\n' for on in (1, 0))


@pytest.mark.parametrize(
    ("text", "rate_unit"),
    [
        (betaflight_csv(1), None),
        (betaflight_csv(10), None),
        (betaflight_csv(10).replace("rcCommand", "Rc Command "), None),
        (betaflight_csv(10), "deg/s"),
        (betaflight_csv(10), "0.1deg/s"),
        (betaflight_csv(10, header=HIGH), None),
        (betaflight_csv(10, stick=False, header=HIGH), None),
        (betaflight_csv(10, stick=False, header=HIGH).replace(",", ";"), None),
        (betaflight_csv(1, stick=False, header=LOW), None),
        (betaflight_csv(10, stick=False), "0.1deg/s"),
        (betaflight_csv(1, header=HIGH), "deg/s"),
    ],
)
def test_a_high_resolution_log_gives_the_same_rates(text, rate_unit):
    log = read(text, rate_unit=rate_unit)
    assert np.degrees([log.setpoint[0, 0], log.gyro[0, 0]]) == pytest.approx([200, 190])
    assert log.throttle == pytest.approx([0.32] * 3)


@pytest.mark.parametrize(
    "text",
    [
        betaflight_csv(10, stick=False),
        betaflight_csv(1, header=HIGH),
        betaflight_csv(10, header=LOW),
    ],
)
def test_a_log_that_may_be_high_resolution_is_refused_by_that_name(text):
    with pytest.raises(QuadError, match=r"high-resolution.*rate_unit=0.1deg/s"):
        read(text)


def test_a_log_that_cannot_show_its_resolution_says_what_was_assumed():
    assert "blackbox_high_resolution" in read(betaflight_csv(1, stick=False)).notes[0]
    assert read(betaflight_csv(1)).notes == ()


def test_the_header_keeps_the_tune_and_nothing_private():
    header = '"rollPID","45,80,40"\n"Craft name","Mine"\n"gps_rescue_yaw_p",20\n"Log start datetime","2024"\n'
    assert read(betaflight_csv(1, header=header)).header == {"rollPID": "45,80,40"}


def test_a_pause_in_a_betaflight_log_is_cut_short():
    rows = "".join(f"0,{us},0,0,0,0,0,0,0,\n" for us in (0, 2000, 4000, 5_004_000, 5_006_000))
    log = read(f"{COLUMNS}\n{rows}")
    assert log.time == pytest.approx([0, 0.002, 0.004, 0.104, 0.106])
    assert "Pauses in the log: 1, of 5 s" in log.notes[-1]


def test_units_may_be_given_beside_the_file():
    log = read("time,roll,pitch,yaw\n0,1,2,3\n5,1,2,3\n", time_unit="ms", rate_unit="rad/s")
    assert (log.time[-1], log.setpoint[0].tolist()) == (0.005, [1, 2, 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("1.004", "1.001"), "time runs backwards at line 4"),
        (PLAIN.replace("1.004", "1.002"), "time stands still at line 4"),
        (PLAIN + "1.006,0,0,0\n3,0,0,0\n", "a gap of 1.99 s before line 6"),
        (PLAIN.replace("time_s", "time"), "unit of column 'time' is unclear"),
        (PLAIN.replace("roll_deg_s", "roll (deg)"), "unit of column 'roll \\(deg\\)' is unclear"),
        (PLAIN.replace("deg", "rad").replace("15", "150"), "check the unit of the rates"),
        (PLAIN.replace("10.5", "10,5"), "line 2 has more fields than the headings"),
        (PLAIN.replace("10.5", ""), "line 2: pitch_deg_s is empty"),
        (PLAIN.replace("10.5", "ten"), "line 2: pitch_deg_s is 'ten'"),
        (PLAIN.replace(",", ";").replace("10.5", "10,5"), "line 2: time_s is '1.000'"),
        (PLAIN.replace(",yaw_deg_s", ""), "column for yaw"),
        (PLAIN.replace("yaw_", "roll_"), "both name the roll"),
        (PLAIN.splitlines()[0], "fewer than two rows"),
        (
            "time_s,roll_deg_s,pitch_deg_s,yaw_deg_s\n0,0,0,0\n20000,0,0,0\n",
            "check the unit of time",
        ),
        ("", "no header"),
    ],
)
def test_what_is_unclear_is_never_guessed_at(text, cause):
    with pytest.raises(QuadError, match=cause):
        read(text)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("log.csv").open("wb") as file:
        file.truncate(csv_table.MAX_BYTES + 1)
    with pytest.raises(QuadError, match="over the limit"):
        logs.read(Path("log.csv"))


def test_eval_replays_a_log_beside_the_real_gyro(cli, refused):
    time = np.arange(0, 2, 0.002)
    sweep = 100 * np.sin(5 * time)
    rows = (
        f"0, {1e6 * t:.0f}, {x}, 0, 0, 300, {x + 3}, 0, 0, AIR\n"
        for t, x in zip(time, sweep, strict=True)
    )
    Path("log.csv").write_text(f"{COLUMNS}\n{''.join(rows)}")
    cli("eval", "rate/flight", "setpoints=log.csv", "throttle=pilot", "--out", "out")
    result = Run(Path("out")).result
    assert result["beside"]["the real craft"]["mae_deg_s"] == pytest.approx(1)
    assert result["metrics"]["mae_deg_s"] < result["beside"]["betaflight_tuned"]["mae_deg_s"] < 4
    assert result["metrics"]["throttle"] == pytest.approx(0.3, abs=0.01)
    assert Path("out/figures/replay.png").exists()
    assert "own thrust" in refused("eval", "rate/sac", "setpoints=log.csv", "throttle=pilot")
