"""The paper's tables, by file name. `assets/paper/tables.yaml` says what they hold."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from quad_mj.analysis.style import AXES
from quad_mj.analysis.tables import Table, number, numbers
from quad_mj.common.files import read_yaml
from quad_mj.paper.data import COMMITTED, Results
from quad_mj.reports.groups import Group, is_count
from quad_mj.tasks.published import RATE, SPIRAL, Study
from quad_mj.tasks.rate.benchmark import HEADINGS
from quad_mj.tasks.track import spiral_benchmark
from quad_mj.tasks.track.agile_benchmark import AgileBenchmark
from quad_mj.tasks.track.benchmark import FamiliesBenchmark

LAYOUT = read_yaml(COMMITTED / "tables.yaml")
Headings = Mapping[str, str]


def tables(rate: Results, spiral: Results, track: Results) -> Iterator[tuple[str, Table]]:
    for key, title in LAYOUT["by_axis"].items():
        columns = {f"{key}_{axis}": axis for axis in AXES} | {key: "mean"}
        yield f"rate_{key}", _beside(RATE, rate, title, columns)
    others = "linear", "ddpg_pid", "ppo_clip"
    yield "rate_summary", _beside(RATE, rate, "Rate benchmark", HEADINGS, others)
    yield "rate_propeller", _propeller(rate)
    for name, table in LAYOUT["budgets"].items():
        yield name, _by_budget(rate, **table)

    yield "spiral_summary", _beside(SPIRAL, spiral, "Spiral benchmark", spiral_benchmark.HEADINGS)
    title = "Recovery from 20°, and chatter"
    yield "spiral_recovery", _beside(SPIRAL, spiral, title, LAYOUT["recovery"])
    yield "spiral_episodes", _episodes(spiral)

    for name, table in LAYOUT["medians"].items():
        keys, groups = table.get("by", []), track.groups_of(*table["sweeps"])
        groups.sort(key=lambda g: ([g.settings[k] for k in keys], np.median(g.scores("abrupt_m"))))
        labels = {g: ", ".join(g.settings[key] for key in [*keys, "agent.name"]) for g in groups}
        benchmark = AgileBenchmark if "agile" in name else FamiliesBenchmark
        yield name, _medians(table["title"], labels, benchmark.headings)
    labels = {group: _lacking(group) for group in track.groups_of("ablation")}
    yield "track_ablation", _medians("Ablation", labels, FamiliesBenchmark.headings)


def _beside(
    study: Study, results: Results, title: str, headings: Headings, others: Sequence[str] = ()
) -> Table:
    """Each of the study's rows is followed by ours, and the `others` of ours come last."""
    rows = []
    for theirs, ours in LAYOUT["beside"][results.task].items():
        cells = [f"{study.rows[theirs].get(key, '')}" for key in headings]
        rows += [[study.labels[theirs], *cells]] * any(cells)
        for agent in ours:
            if start := results.first_run(agent).result.get("start_metrics"):
                rows.append([f"{agent}, untrained", *numbers(start, headings)])
            rows.append(_row(results, agent, headings))
    rows += [_row(results, agent, headings) for agent in others]
    return Table(title, ["", *headings.values()], rows)


def _row(results: Results, agent: str, headings: Headings) -> list[str]:
    """Labelled with its seeds and steps."""
    entries = results.groups[agent].finished
    seeds = f"{len(entries)} seeds" if len(entries) > 1 else "seed 0"
    steps = entries[0].result["env_steps"]
    label = f"{agent} ({seeds}, {steps / 1e6:.3g}M steps)" if steps else agent
    return [label, *map(results.groups[agent].cell, headings)]


def _by_budget(results: Results, title: str, sweeps: list[str]) -> Table:
    rows = []
    for group in results.groups_of(*sweeps):
        agent, budget = group.settings["agent.name"], group.settings.get("agent.chatter_budget")
        label = f"{agent}, budget {budget}" if budget else f"{agent}, on a pilot's commands"
        rows.append([label, len(group.finished), *map(group.cell, HEADINGS)])
    return Table(title, ["", "seeds", *HEADINGS.values()], rows)


def _propeller(results: Results) -> Table:
    airframe, stated = results.first_run("pid").conditions.airframe, RATE.stated["propeller"]
    k_t, k_q = airframe.thrust_coefficient[0], airframe.torque_coefficient[0]
    per_k = (2 * np.pi) ** 2 / (stated["density"] * stated["diameter"] ** 4)
    rows = [
        ["K_T (N s²)", f"{stated['k_t']:.3e}", f"{k_t:.3e}"],
        ["K_Q (N m s²)", f"{stated['k_q']:.3e}", f"{k_q:.3e}"],
        ["C_T", "", number(k_t * per_k)],
        ["C_Q", "", number(k_q * per_k / stated["diameter"])],
    ]
    return Table("Propeller constants", ["", "study", "our racer"], rows)


def _episodes(results: Results) -> Table:
    """The preset's mean return in each range, from the running totals of its curve."""
    curve, rows = results.first_run("paper_ddpg").curve, []
    earned = np.cumsum(curve["reward"] * np.diff(curve["steps"], prepend=0))
    for first, last, low, high in SPIRAL.stated["episode_rewards"]:
        before, after = np.interp([first - 1, last], [0, *curve["episodes"]], [0, *earned])
        mean = (after - before) / (last - first + 1)
        rows.append([f"{first}–{last}", f"{low} to {high}", number(mean)])
    return Table("Reward per episode", ["episodes", "study", "paper_ddpg, seed 0"], rows)


def _lacking(group: Group) -> str:
    """A group's label names only the setting that sets it apart."""
    return next((x for k, x in LAYOUT["ablated"].items() if k in group.label), "the whole policy")


def _medians(title: str, labels: Mapping[Group, str], headings: Headings) -> Table:
    def cell(group: Group, metric: str) -> str:
        if is_count(metric) or not group.values(metric):  # crashes are listed seed by seed
            return ", ".join(map(str, group.values(metric)))
        middle = float(np.median(group.scores(metric)))
        return number(middle if np.isfinite(middle) else None, metric)

    rows = [[labels[g], len(g.finished), *(cell(g, k) for k in headings), g.given] for g in labels]
    return Table(f"{title}: medians over seeds", ["", "seeds", *headings.values(), "given"], rows)
