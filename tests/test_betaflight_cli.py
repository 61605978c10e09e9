"""Gains to paste into Betaflight's command line."""

import re
import shutil
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quad_mj.control import betaflight_versions, storage
from quad_mj.control.betaflight import Betaflight
from quad_mj.control.betaflight_tune import DEFAULT_GAINS, GAIN_NAMES, gains_of
from quad_mj.runs import Run

TUNED = dict(p_roll=41, d_roll=45, d_max_roll=52, d_pitch=48, d_max_pitch=48, i_yaw=210)
LOGGED = {"rollPID": "67,144,49", "pitchPID": "70,151,57", "yawPID": "67,144,0"}
PASTE = ["export", "run", "--format", "betaflight-cli", "--out", "out"]


def run_with(header, source="rate/betaflight", file="controller.json", **gains):
    """A run folder whose airframe was fitted to a log with this header."""
    shutil.copytree(Run.find(source).path, "run")
    run, usual = Run(Path("run")), Run.find("rate/betaflight").controller()
    values = dict(zip(GAIN_NAMES, DEFAULT_GAINS, strict=True)) | TUNED | gains
    storage.save(Betaflight(usual.airframe, list(values.values())), run.path / file)
    data = quoteattr("\n".join(f"{key}:{value}" for key, value in header.items()))
    text = f'<custom><text name="betaflight_header" data={data}/></custom>' * bool(header)
    mjcf = Run.find("rate/betaflight").mjcf.replace("</mujoco>", f"{text}</mujoco>")
    Path("run/airframe.xml").write_text(mjcf, "utf-8")


def pasted(cli):
    """The text, the new values and the old ones."""
    printed, text = cli(*PASTE), Path("out/betaflight_cli.txt").read_text()
    assert text in printed and text.isascii() and text.endswith("\nsave\n")
    assert all(re.fullmatch(r"|# .*|set \w+ = \w+|save", line) for line in text.splitlines())
    new, old = (re.findall(x, text, re.M) for x in (r"^set (\w+) = (\d+)$", r"^# (\w+) was (\d+)$"))
    return text, *({name: int(value) for name, value in found} for found in (new, old))


@pytest.mark.parametrize(
    ("revision", "second_d", "new", "old", "lacks"),
    [
        (
            "2025.12.1",
            {"d_max": "55,60,0"},
            dict(d_roll=45, d_max_roll=52, d_max_pitch=0, i_yaw=210, feedforward_boost=15),
            dict(d_roll=49, d_max_roll=55),
            "d_min|ff_boost|Lowered",
        ),
        (
            "4.5.1",
            {"d_min": "40,45,0"},
            dict(d_roll=52, d_min_roll=45, d_pitch=48, d_min_pitch=0, feedforward_jitter_factor=7),
            dict(d_roll=49, d_min_roll=40),
            "d_max|ff_boost|Lowered",
        ),
        (
            "4.2.8",
            {"d_min": "40,45,0", "ff_boost": "20"},
            dict(d_roll=52, d_min_roll=45, i_yaw=200, ff_boost=15),
            dict(d_min_pitch=45, ff_boost=20),
            "d_max|feedforward_|simplified",
        ),
    ],
)
def test_gains_to_paste_have_the_names_and_ranges_of_the_logs_firmware(
    cli, no_preflight, revision, second_d, new, old, lacks
):
    run_with({"Firmware revision": f"Betaflight {revision} (77d01) STM32F405"} | LOGGED | second_d)
    text, found_new, found_old = pasted(cli)
    assert found_new.items() >= (new | {"p_roll": 41}).items()
    assert found_old.items() >= (old | {"p_roll": 67}).items()
    assert found_new.keys() == found_old.keys() and not re.search(lacks, text)
    assert ("takes: i_yaw" in text) == (revision == "4.2.8")


@given(st.lists(st.integers(1, 100), min_size=17, max_size=17), st.booleans())
def test_a_log_of_the_pasted_gains_reads_back_as_the_same_gains(values, is_new):
    gains, second_d = np.array(values, float), "d_max" if is_new else "d_min"
    typed = betaflight_versions.settings(gains, (2025, 12) if is_new else (4, 5))
    axes, header = ("roll", "pitch", "yaw"), {key: str(x) for key, x in typed.items()}
    header |= {f"{axis}PID": ",".join(header[f"{term}_{axis}"] for term in "pid") for axis in axes}
    for key, term in ((second_d, second_d), ("ff_weight", "f")):
        header[key] = ",".join(header[f"{term}_{axis}"] for axis in axes)
    gains[3:15:5] = np.maximum(gains[2:15:5], gains[3:15:5])  # a lower d_max means none
    assert list(gains_of(header)) == list(gains)


def test_a_learned_run_gives_the_gains_that_it_was_compared_with(cli, no_preflight):
    run_with({}, source="rate/ppo_penalty", file="betaflight_tuned.json")
    text, new, old = pasted(cli)
    assert (new["p_roll"], old["p_roll"], new["d_max_roll"]) == (41, 45, 52)
    assert "No log names the firmware" in text and "d_roll 52, d_min_roll 45" in text


@pytest.mark.parametrize("name", ["rate/flight", "rate/betaflight_tuned"])
def test_the_shipped_tuned_gains_can_be_pasted(cli, name):
    shutil.copytree(Run.find(name).path, "run")
    tuned = Run.find("rate/betaflight_tuned").controller()
    assert pasted(cli)[1]["p_pitch"] == tuned.gains[GAIN_NAMES.index("p_pitch")]


def test_no_text_from_a_log_reaches_the_command_line(cli, no_preflight):
    evil = {"Firmware revision": "Betaflight 4.5.1 EVIL\rdefaults", "rollPID": "67,144,49;EVIL"}
    run_with(LOGGED | evil)
    assert not re.search("EVIL|defaults", pasted(cli)[0])


def test_gains_that_cannot_be_pasted_are_refused(refused):
    assert "agent=betaflight_tuned" in refused("export", "rate/pid", *PASTE[2:])
    for cause, header, gains in [
        ("'INAV 7.1.0', and not Betaflight", {"Firmware revision": "INAV 7.1.0"}, {}),
        ("not Betaflight 4.0 or later", {"Firmware revision": "Betaflight 3.5.7"}, {}),
        ("changes filters", {"dterm_lpf2_static_hz": "90"}, {}),
        ("preflight.* oscillates", {}, {"p_roll": 250, "d_roll": 0, "d_max_roll": 0}),
    ]:
        run_with(header, **gains)
        assert re.search(cause, refused(*PASTE))
        shutil.rmtree("run")
    assert not Path("out").exists()
