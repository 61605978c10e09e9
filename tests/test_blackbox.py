from pathlib import Path

import blackbox_writer as writer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quad_mj import logs
from quad_mj.common.errors import QuadError
from quad_mj.logs import blackbox
from quad_mj.logs.blackbox import MAX_BYTES

NAMES = list(writer.FIELDS)
HEADER = writer.header(NAMES)
PATH = Path("log.bbl")


def random_table(seed, rows=160, start_us=5_000_000):
    """Fields that need every size of every encoding."""
    rng = np.random.default_rng(seed)

    def values(most_bits, least=None):
        size = 2 ** rng.integers(0, most_bits, rows // 4 + 1).repeat(4)[:rows]
        return rng.integers(-size, size) if least is None else least + rng.integers(0, size)

    table = {name: values(11) for name in NAMES[1:]}
    table["time"] = start_us + np.cumsum(rng.integers(900, 1100, rows))
    table |= {name: values(30 // (1 + seed % 5)) for name in NAMES if name.startswith("axisI")}
    table |= {name: values(11, 48) for name in NAMES if name.startswith(("motor", "eRPM", "rssi"))}
    return table | {"rcCommand[3]": values(10, 1000), "vbatLatest": 1650 + values(9)}


def decoded(data):
    PATH.write_bytes(data)
    return blackbox.flights(PATH)[0].fields(NAMES[1:]).to_numpy()


def as_rows(table):
    return np.column_stack(list(table.values()))


def read(data, **options):
    PATH.write_bytes(data)
    return logs.read(PATH, **options)


def test_the_writer_gives_the_examples_of_the_format_description():
    assert writer.unsigned(23456) == bytes([0xA0, 0xB7, 0x01])
    assert writer.encoded([205, 1, -1, 42], [0] * 4) == bytes([0x9A, 0x03, 0x02, 0x01, 0x54])
    assert writer.tag8_4s16([13, 0, 4, 2]) == bytes([0b01010010, 0x0D, 0x42])
    assert writer.tag2_3s32([-1, 0, 1]) == bytes([0b00110001])


@given(st.integers(0, 10_000), st.integers(2, 70), st.sets(st.sampled_from(["rssi", "eRPM[1]"])))
def test_what_is_written_is_read_back(seed, rows, left_out):
    table = {name: x for name, x in random_table(seed, rows).items() if name not in left_out}
    assert np.array_equal(decoded(writer.flight(table)), as_rows(table))


def test_fields_are_read_in_si_units():
    table = {name: np.full(20, 0) for name in NAMES[1:]} | {"time": 500 * np.arange(1, 21)}
    values = {"setpoint[1]": -1800, "setpoint[3]": 250, "gyroADC[2]": 900, "accSmooth[2]": 4096}
    values |= {f"motor[{n}]": 48 for n in range(3)} | {"motor[3]": 2047, "eRPM[0]": 1200}
    table |= {name: np.full(20, value) for name, value in (values | {"vbatLatest": 1600}).items()}
    log = read(writer.flight(table, motor_poles=12, blackbox_high_resolution=1))
    assert log.time[-1] == pytest.approx(0.0095)
    assert (log.setpoint[0, 1], log.gyro[0, 2]) == pytest.approx((-np.pi, np.pi / 2))
    assert (log.throttle[0], log.accel[0], log.voltage[0]) == pytest.approx((0.25, 19.62, 16))
    assert (log.motors[0].tolist(), log.rpm[0, 0]) == ([0, 0, 0, 1], 20_000)


def test_the_clock_may_wrap():
    table = random_table(0, start_us=2**32 - 50_000)
    assert read(writer.flight(table)).time == pytest.approx(
        (table["time"] - table["time"][0]) / 1e6
    )


def test_other_frames_are_passed_over():
    table = random_table(1)
    others = [
        b"S\x01\x02" + writer.tag2_3s32([0, 1, 1]),
        b"H" + writer.encoded([515_000_000, -1_200_000], [0, 0]),
        b"G" + writer.encoded([10, 12, 73, -73], [1, 1, 0, 0]),
        b"E\x00\x92\xaf\x07",
        b"E\x0d\x03\x08",
        b"E\x0d\x83IPIP",
        b"E\x1e\x81\x80\x20\x03",
    ]
    mixed = [frame + others[n % len(others)] for n, frame in enumerate(writer.frames(table))]
    assert np.array_equal(decoded(HEADER + b"".join(mixed) + writer.END), as_rows(table))
    assert logs.read(PATH).notes == ()


@pytest.mark.parametrize("padding", [b"", b"\xff" * 300])
@pytest.mark.parametrize("cut", [0, 1, 9])
def test_a_flight_with_no_proper_end_keeps_its_whole_frames(cut, padding):
    table = random_table(2, rows=40)
    data = writer.flight(table)[: -len(writer.END) - cut] + padding
    assert np.array_equal(decoded(data), as_rows(table)[: 40 - bool(cut)])


def test_a_pause_is_no_damage():
    first, second = random_table(3, rows=37), random_table(4, rows=32, start_us=9_000_000)
    resume = b"E\x0e" + writer.unsigned(6400) + writer.unsigned(9_000_000)
    log = read(b"".join([HEADER, *writer.frames(first), resume, *writer.frames(second, 6400)]))
    assert (len(log.time), log.lost_share) == (69, 0)
    assert [note[:20] for note in log.notes] == ["Pauses in the log: 1"]


def test_the_longest_flight_is_taken_unless_one_is_named():
    short, long = (writer.flight(random_table(5, rows)) for rows in (101, 301))
    broken = short.replace(b"Field P encoding:9,0,", b"Field P encoding:")
    data = b"$M>junk" + HEADER + short + b"\xff" * 99 + broken + long + HEADER[:200]
    log = read(data)
    assert len(log.time) == 301
    assert "2 (0.1 s), 3 (its header is damaged at 'Field P encoding'), 4 (0.3 s)" in log.notes[0]
    assert log.notes[0].endswith("1 empty. This is flight 4.")
    assert len(read(data, flight=2).time) == 101
    for flight, cause in {1: "empty", 3: "damaged at", 6: "no flight 6", 0: "no flight 0"}.items():
        with pytest.raises(QuadError, match=cause):
            read(data, flight=flight)


def test_a_raw_log_is_known_by_its_content():
    Path("LOG00001.TXT").write_bytes(b"junk" + writer.flight(random_table(6)))
    assert len(logs.read(Path("LOG00001.TXT")).time) == 160
    with pytest.raises(QuadError, match="no Blackbox header"):
        read(b"\xff" * 1000)


def test_header_lines_that_ran_together_are_not_read():
    data = writer.flight(random_table(7), rollPID="45,80,40", pitchPID="47,84,46", yawPID="45,80,0")
    log = read(data.replace(b"0,40\nH pit", b"").replace(b"H acc_1G", b"\x00_1G"))
    assert [key for key in log.header if "PID" in key] == ["yawPID"]
    assert log.damaged_header_lines == 2
    assert "header: 2" in log.notes[0]


BOARD_LINES = """looptime:125 pid_process_denom:2 tpa_rate:65 tpa_breakpoint:1350 rollPID:45,80,40
pitchPID:47,84,46 yawPID:45,80,0 d_min:30,34,0 d_max_gain:37 d_max_advance:20 dterm_lpf1_type:0
dterm_lpf1_static_hz:75 dterm_lpf1_dyn_hz:75,150 dterm_lpf2_type:0 dterm_lpf2_static_hz:150
yaw_lowpass_hz:100 iterm_relax:1 iterm_relax_cutoff:15 anti_gravity_gain:80 ff_weight:120,125,120
feedforward_boost:15 pidsum_limit:500 pidsum_limit_yaw:400 gyro_lpf1_type:0 gyro_lpf1_static_hz:250
gyro_lpf1_dyn_hz:250,500 gyro_lpf2_type:0 gyro_lpf2_static_hz:500
feedforward_averaging:0 feedforward_smooth_factor:25 feedforward_jitter_factor:7 motor_output_limit:100"""
BOARD_FLIGHT = writer.flight(
    random_table(7, 20), gyro_scale=1, **dict(line.split(":") for line in BOARD_LINES.split())
)


@given(st.integers(0, 400), st.integers(22, 150))
def test_a_header_that_lost_a_gain_or_a_filter_is_called_damaged(skipped, size):
    at = BOARD_FLIGHT.index(b"H looptime") + skipped
    assert read(BOARD_FLIGHT).damaged_header_lines == 0
    assert read(BOARD_FLIGHT[:at] + BOARD_FLIGHT[at + size :]).damaged_header_lines > 0


@pytest.mark.parametrize(
    ("version", "bit", "levels"),
    [
        *[(version, bit, True) for version in ("3.4.0", "4.5.1", "2025.12.1") for bit in (1, 2)],
        *[("4.5.1", 7, True), ("4.5.1", 4, False), ("4.5.1", 9, False), ("4.5.1", 31, False)],
        *[("2025.12.1", 4, True), ("2025.12.1", 10, True), ("2025.12.1", 6, False)],
    ],
)
def test_self_levelling_follows_each_versions_switches(version, bit, levels):
    modes = {1: 1, 50: 1 | 1 << bit, 90: 1}
    lines = {"Firmware revision": f"Betaflight {version} (abc) STM32F405"}
    log = read(writer.flight(random_table(0), modes, **lines))
    assert np.flatnonzero(log.self_levelling).tolist() == list(range(50, 90)) * levels


def test_a_mode_that_damage_may_hide_counts_as_levelled():
    written = writer.frames(random_table(0))
    written[0], written[100] = writer.slow(1) + written[0], writer.slow(1, 2) + written[100]
    log = read(b"".join([HEADER, *written[:36], *written[40:]]))
    assert log.self_levelling.tolist() == [False] * 32 + [True] * 112
    assert log.lost_share == pytest.approx(0.1, abs=0.01)
    assert read(HEADER + b"".join(written[1:99])).self_levelling is None


@pytest.mark.parametrize("fault", ["dropped", "inserted", "overwritten"])
def test_damage_is_counted_and_never_read_as_data(fault):
    table, rng = random_table(8, rows=320), np.random.default_rng(0)
    true_rows, payload = set(map(tuple, as_rows(table))), b"".join(writer.frames(table))
    for _ in range(300):
        # With no checksum, bytes changed in place within one frame cannot be told from data.
        least = 100 if fault == "overwritten" else 8
        at, size = rng.integers(0, len(payload) - 3000), rng.integers(least, 600)
        new = b"" if fault == "dropped" else rng.bytes(size)
        rest = payload[at + size * (fault != "inserted") :]
        rows = decoded(HEADER + payload[:at] + new + rest + writer.END)
        assert set(map(tuple, rows)) <= true_rows
        assert len(rows) >= 320 - 3 * writer.FRAMES_PER_GROUP
        assert blackbox.flights(PATH)[0].survey[2] >= 1
    assert "Damaged places that were skipped: 1." in logs.read(PATH).notes


def test_a_log_that_lost_half_its_frames_keeps_every_whole_group():
    table, rng = random_table(10, rows=3200), np.random.default_rng(0)
    groups = [
        b"".join(group) for group in np.reshape(np.array(writer.frames(table), object), (-1, 16))
    ]
    is_whole = rng.random(len(groups)) < 0.5
    is_whole[[0, -1]] = True
    cut = (
        g if whole else g[: rng.integers(150, len(g) - 150)]
        for g, whole in zip(groups, is_whole, strict=True)
    )
    assert np.array_equal(decoded(HEADER + b"".join(cut)), as_rows(table)[is_whole.repeat(16)])
    assert logs.read(PATH).lost_share == pytest.approx(1 - is_whole.mean(), abs=0.01)


def test_any_bytes_give_a_log_or_a_clear_error():
    rng, sound = np.random.default_rng(0), writer.flight(random_table(9, rows=48))
    outcomes = set()
    for _ in range(400):
        data = np.frombuffer(sound, np.uint8).copy()
        places = rng.integers(0, len(data), rng.integers(1, 6))
        data[places] = rng.choice([*b"0123456789,/\nIPEH", *rng.bytes(9)], len(places))
        try:
            outcomes.add(bool((np.diff(read(data.tobytes()).time) > 0).all()))
        except QuadError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_file_past_a_limit_is_refused():
    with pytest.raises(QuadError, match="limit of 2,000 flights"):
        read(writer.MARKER * 2001)
    with PATH.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(QuadError, match="over the limit"):
        logs.read(PATH)
