"""The tutorial runs as it is printed, and the manual names only what exists."""

import csv
import pkgutil
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from conftest import TINY, command
from PIL import Image
from test_layout import LAYERS
from test_viewer import HEADLESS, needs_opengl

import quad_mj

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
TUTORIAL = PAGES["tutorial.md"]
COMMANDS = [shlex.split(line) for line in re.findall(r"^quad-mj (.*)", TUTORIAL, re.M)]


def shortened(words):
    if words[0] != "train" or "--cfg" in words:
        return words
    fewer = {"seed=0,1,2": "seed=0", "reward.oscillation=0.1,1,10": "reward.oscillation=0.1,10"}
    kept = [fewer.get(word, word) for word in words if not word.startswith("steps=")]
    return [*kept, *TINY["ppo_penalty"], "agent.validations=0", "threads=1", "hydra/launcher=basic"]


def test_the_tutorial_runs(cli, monkeypatch, hurried):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", TUTORIAL, re.S):
        Path(name).write_text(text)
    for words in COMMANDS:
        if words[0] != "view":
            cli(*shortened(words))
    runpy.run_path("plot.py")

    for name in re.findall(r"`(outputs/[^`]*)`", TUTORIAL):
        assert Path(name).exists()
    assert quad_mj.Run(Path("outputs/gentle")).config["reward"]["oscillation"] == 10
    assert (quad_mj.Run(Path("outputs/heat")).curve["reward/heat"] < 0).all()
    rows = csv.DictReader(Path("outputs/sweep/report_runs.csv").read_text().splitlines())
    assert {row["reward.oscillation"] for row in rows} >= {"0.1", "10.0"}


@needs_opengl
def test_the_tutorials_flight_can_be_watched():
    (words,) = (words for words in COMMANDS if words[0] == "view")
    done = command(*words, "--video", "a.gif", "--span", 0, 0.2, "--size", 160, 120, env=HEADLESS)
    assert done.returncode == 0, done.stderr
    assert Image.open("a.gif").n_frames > 1


@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_files_that_a_page_names_exist(page):
    """A bare name may be any file of ours, and a path starts in the repository or the package."""
    prose = re.sub(r"^`\S+`:$", "", PAGES[page], flags=re.M)  # the heading of a user's own file
    ours = r"quad_mj|agents|assets|benchmarks|conf|docs|tests|outputs/paper"
    paths = re.findall(rf"(?<![\w/.-])(?:{ours})/[\w/.*<>-]*[\w/*>]", prose)
    paths += re.findall(r"`([\w/]+\.py)`", prose)
    theirs = re.findall(r"`(\w+\.py)`:\n", PAGES[page])
    starts = [ROOT, ROOT / "tests/lab", ROOT / "agents", *ROOT.glob("quad_mj/**/")]
    missing = [
        path
        for path in set(paths) - set(theirs)
        if not any(any(start.glob(re.sub(r"<\w+>", "*", path))) for start in starts)
    ]
    assert not missing


def test_the_python_names_that_the_pages_give_exist():
    names = set(re.findall(r"`(quad_mj(?:\.\w+)+)", "".join(PAGES.values())))
    assert len(names) > 10
    for name in names - {"quad_mj.rotor"}:  # which is the plugin's name in an MJCF
        pkgutil.resolve_name(name)


def test_the_architecture_lists_the_floors_in_their_order():
    floors = PAGES["architecture.md"].split("## The floors")[1].split("\n## ")[0]
    assert [*re.findall(r"^\| `(\w+)` \|", floors, re.M), "__main__"] == LAYERS


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: \S+\.(\w+)$", PAGES["api.md"], re.M)
    for name in [*quad_mj._MODULES, *quad_mj.__all__]:
        assert name in listed and getattr(quad_mj, name).__doc__
