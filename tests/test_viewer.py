import os
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from conftest import command
from PIL import Image

import quad_mj
from quad_mj.viewer import playback
from quad_mj.viewer.playback import Live, Recording
from quad_mj.viewer.stage import Stage

HEADLESS = {
    key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "MUJOCO_GL"
}
needs_xvfb = pytest.mark.skipif(
    not all(map(shutil.which, ["Xvfb", "xdotool"])), reason="needs xvfb, xdotool"
)
needs_opengl = pytest.mark.skipif(
    sys.platform == "linux" and not any(Path("/usr/lib").glob("**/libOSMesa*")),
    reason="needs libosmesa6",
)


@pytest.fixture
def display():
    read, write = os.pipe()
    words = ["Xvfb", "-displayfd", str(write), "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    with (
        subprocess.Popen(words, pass_fds=[write], stderr=subprocess.DEVNULL) as server,
        os.fdopen(read) as number,
    ):
        os.close(write)
        yield HEADLESS | {"DISPLAY": f":{number.readline().strip()}"}
        server.terminate()


@pytest.mark.parametrize(("task", "pinned"), [("rate", True), ("spiral", False)])
def test_replayed_poses_equal_the_recorded_ones(task, pinned):
    evaluation = quad_mj.evaluate(f"{task}/pid")
    flight, stage = evaluation.flight, Stage({"pid": evaluation.conditions.mjcf}, pinned)
    recording = Recording([flight])
    for sample in (0, 513, 2001, len(flight["time"]) - 1):
        stage.show(recording.moments(flight["time"][sample]))
        assert stage.data.xipos[stage.bodies[0]] == pytest.approx(flight["pos"][sample], abs=1e-6)
        assert stage.data.xquat[stage.bodies[0]] == pytest.approx(flight["quat"][sample], abs=1e-6)


def test_keys_move_the_clock():
    clock = playback.Playback(dt=0.001, start=0, end=4)
    for key, time in ((playback.RIGHT, 0.001), (playback.PAGE_DOWN, 0.401), (playback.LEFT, 0.4)):
        clock.press(key), clock.advance(1)
        assert clock.time == pytest.approx(time)
    for key in (playback.SPACE, playback.DOWN, playback.DOWN, playback.HOME):
        clock.press(key)
    clock.advance(1)
    assert clock.time == 0.25


def test_a_live_craft_gives_way_to_a_shove_and_recovers():
    live = Live([quad_mj.evaluate("spiral/pid_tuned")])

    def error(time):
        signals = live.moments(time)[0].signals
        return (signals["pos"] - signals["ref_pos"])[1]

    error(1)
    live.shoves[0, 1] = 6
    assert error(3) > 0.15
    live.shoves[:] = 0
    assert abs(error(6)) < 0.03


DRIVE = """
import subprocess, sys, time
from quad_mj.commands.main import main
from quad_mj.viewer.screens import Window

steps, draw, deadline = [("space", "paused"), ("Home", "0.000 s"), ("Right", "0.002 s"), ("space", "x1"), ("Down", "x0.5")], Window.draw, time.time() + 90
pressed = False

def watch(window, moments, at, playback):
    global pressed
    draw(window, moments, at, playback)
    if not pressed:
        subprocess.run(["xdotool", "mousemove", "400", "300", "key", steps[0][0]], check=True)
        pressed = True
    elif steps[0][1] in (window.stage.captions(at)["time"], playback.caption):
        print(steps.pop(0)[1])
        pressed = False
    if not steps or time.time() > deadline:
        window.handle.close()

Window.draw = watch
sys.exit(main(["view", "spiral/ddpg_pid", "spiral/pid", *sys.argv[1:]]))
"""


@needs_xvfb
@pytest.mark.parametrize("words", [[], ["--live"]])
def test_the_window_opens_and_its_keys_work(display, words):
    done = subprocess.run(
        [sys.executable, "-c", DRIVE, *words],
        env=display,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        ["paused", "0.000 s", "0.002 s", "x1", "x0.5"],
    )


RENDER = """
import sys, gymnasium
env = gymnasium.make("quad_mj:QuadSpiral-v0", render_mode=sys.argv[1])
env.reset(seed=0), env.step(env.action_space.sample())
frame = env.render()
print(env.unwrapped.batch._renderer.screen.handle.is_running() if frame is None else (frame.shape, bool(frame.std() > 10)))
env.close()
"""


@needs_xvfb
def test_human_render_mode(display):
    assert (
        subprocess.check_output([sys.executable, "-c", RENDER, "human"], env=display, timeout=100)
        == b"True\n"
    )


@needs_opengl
def test_rgb_array_render_mode_needs_no_display():
    printed = subprocess.check_output([sys.executable, "-c", RENDER, "rgb_array"], env=HEADLESS)
    assert printed == b"((480, 640, 3), True)\n"


@needs_opengl
@pytest.mark.parametrize(
    ("name", "video"), [("rate/ppo_penalty", "a.mp4"), ("spiral/pid", "a.gif")]
)
def test_videos_need_no_display(name, video):
    done = command(
        "view", name, "--video", video, "--span", 1, 1.39, "--size", 160, 120, env=HEADLESS
    )
    assert (done.returncode, done.stderr) == (0, "")
    if video.endswith("gif"):
        assert Image.open(video).n_frames == 5
    else:
        frames = [frame.to_ndarray(format="rgb24") for frame in av.open(video).decode(video=0)]
        assert np.shape(frames) == (12, 120, 160, 3) and not np.array_equal(frames[0], frames[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="the advice is for Linux")
@pytest.mark.parametrize(
    ("words", "variables", "advice"),
    [
        ([], {}, "use --video"),
        ([], {"DISPLAY": ":6543"}, "apt install libgl1"),
        (["--video", "a.mp4"], {"MUJOCO_GL": "glfw"}, "apt install libosmesa6"),
    ],
)
def test_without_opengl_the_error_says_what_to_do(words, variables, advice):
    done = command("view", "rate/pid", *words, env=HEADLESS | variables, timeout=100)
    assert done.returncode == 1 and advice in done.stderr and done.stderr.count("\n") == 1
    assert not os.listdir()


@needs_opengl
def test_a_users_controller_is_shown_beside_a_shipped_one():
    words = ["my_lab:Mine", "rate/pid", "--video", Path("a.gif").resolve(), "--span", 0.5, 0.7]
    done = command(
        "view", *words, "--size", 160, 120, env=HEADLESS, cwd=Path(__file__).parent / "lab"
    )
    assert (done.returncode, done.stderr) == (0, "") and Image.open("a.gif").n_frames > 1


def test_tasks_do_not_mix_and_a_video_is_not_overwritten(refused):
    assert "cannot fly together" in refused("view", "rate/pid", "spiral/pid")
    Path("a.mp4").touch()
    assert "--force" in refused("view", "rate/pid", "--video", "a.mp4")


@needs_opengl
def test_any_trajectory_is_shown():
    Path("dive.csv").write_text("t,x,y,z\n0,0,0,-5\n1,0.5,0,-5.5")
    words = ["spiral/pid", "trajectory=dive.csv", "--video", "out.gif", "--size", 160, 120]
    done = command("view", *words, "--speed", 2, env=HEADLESS)
    assert (done.returncode, done.stderr) == (0, "")
    assert Image.open("out.gif").n_frames > 2


def test_the_read_out_goes_on_after_the_first_craft_has_crashed():
    evaluation = quad_mj.evaluate("spiral/pid", trajectory=lambda t: np.outer(t, [0.1, 0, 0]))
    whole = evaluation.flight
    crashed = {name: values[:101] for name, values in whole.items()} | {"crashed": np.ones(101)}
    stage = Stage(dict.fromkeys("ab", evaluation.conditions.mjcf), pinned=False)
    stage.show(Recording([crashed, whole]).moments(5))
    shown = stage.captions(5)
    assert shown["setpoint"] == "+0.50 +0.00 +0.00 m" and shown["a (blue)"] == "crashed at 1.000 s"
