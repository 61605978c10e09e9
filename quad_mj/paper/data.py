"""The sweeps behind the paper, and the small part of their runs that is kept."""

import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from quad_mj.common import QuadError
from quad_mj.common.files import ASSETS, read_yaml
from quad_mj.reports.comparison import compare
from quad_mj.reports.groups import Group
from quad_mj.runs.run import Run
from quad_mj.tasks import Flight

COMMITTED = ASSETS / "paper"
KEPT = ("config.yaml", "airframe.xml", "provenance.json", "result.json", "curve.csv")
KEPT_OF_FIRST_SEED = ("controller.json", "pid_tuned.json")
SWEEPS, PRESETS = read_yaml(COMMITTED / "sweeps.yaml").values()


def keep(sweep: Path, target: Path) -> None:
    """Copy what tables and figures need of each run of a sweep."""
    for run in Run.under(sweep):
        folder = target / run.path.relative_to(sweep)
        folder.mkdir(parents=True, exist_ok=True)
        for name in KEPT + KEPT_OF_FIRST_SEED * (run.config["seed"] == 0):
            if (run.path / name).exists():
                shutil.copyfile(run.path / name, folder / name)


class Results:
    """One task's groups of seeds by agent, from the sweeps in a data folder."""

    def __init__(self, data: Path, task: str) -> None:
        self.data, self.task = data, task
        self._flight = cache(self._recorded)
        groups = self.groups_of(task, f"{task}_fixed", *PRESETS)
        self.groups = {group.settings["agent.name"]: group for group in groups}

    def groups_of(self, *sweeps: str) -> list[Group]:
        comparisons, problems = compare(r for name in sweeps for r in Run.under(self.data / name))
        if problems:
            raise QuadError("; ".join(f"{run.path}: {text}" for run, text in problems.items()))
        return [group for each in comparisons if each.task == self.task for group in each.groups]

    def first_run(self, agent: str) -> Run:
        return self.groups[agent].finished[0].run

    def controller(self, agent: str) -> Any:
        return self.first_run(agent).controller()

    def flights(self, agents: Iterable[str]) -> dict[str, Flight]:
        """Of seed 0, on the benchmark."""
        return {agent: self._flight(agent) for agent in agents}

    def curves(self, agents: Iterable[str]) -> dict[str, list[dict]]:
        return {agent: [entry.curve for entry in self.groups[agent].finished] for agent in agents}

    def row(self, agent: str, metrics: Iterable[str]) -> list[str]:
        """Labelled with its seeds and steps."""
        entries = self.groups[agent].finished
        seeds = f"{len(entries)} seeds" if len(entries) > 1 else "seed 0"
        steps = entries[0].result["env_steps"]
        label = f"{agent} ({seeds}, {steps / 1e6:.3g}M steps)" if steps else agent
        return [label, *map(self.groups[agent].cell, metrics)]

    def _recorded(self, agent: str) -> Flight:
        run = self.first_run(agent)
        return run.settings.task.benchmark().record(run.controller(), run.conditions)
