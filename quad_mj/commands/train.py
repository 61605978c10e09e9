"""`quad-mj train`, `resume` and `repeat`."""

import shutil
from functools import partial
from pathlib import Path

from omegaconf import OmegaConf

from quad_mj.commands import stopping
from quad_mj.common import QuadError, files
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import titled


def run(overrides: list[str], multirun: bool, cfg: str | None, config_dir: Path | None) -> None:
    overrides = [*config.with_paths_quoted(overrides), *config.search_path(config_dir)]
    if multirun and not cfg:
        from quad_mj.commands import sweep

        return sweep.run(overrides)
    composed = config.compose(overrides)
    if cfg:
        parts = {"job": [str(key) for key in composed if key != "hydra"], "hydra": ["hydra"]}
        shown = OmegaConf.masked_copy(composed, parts[cfg]) if cfg in parts else composed
        return print(OmegaConf.to_yaml(shown), end="")
    config.to_settings(composed, threads=1)  # so that a typo is answered before the slow imports
    from quad_mj.training.job import new_run

    return _finish_and_show(new_run(composed))


def resume(folder: Path, trust_code: bool) -> None:
    if not (runs := list(Run.under(folder, trust_code))):
        raise QuadError(f"{folder} holds no run")
    if runs == [Run(folder)]:
        return _finish_and_show(runs[0])
    from quad_mj.commands import sweep

    return sweep.resume(folder, runs)


def repeat(controller: str, out: Path | None, trust_code: bool) -> None:
    old = Run.find(controller, trust_code)
    settings, mjcf = old.settings, old.mjcf
    new = Run(files.output_folder(out, f"{settings.task.name}_{settings.agent.name}"), trust_code)
    for name in *settings.task.benchmark().baselines, "start":
        if old.baseline_file(name).exists():
            shutil.copyfile(old.baseline_file(name), new.baseline_file(name))
    new.create(settings.completed(), mjcf, ["repeat", controller])
    _finish_and_show(new)


def _finish_and_show(run: Run) -> None:
    """Finish it in this process, and show it beside its baselines."""
    from quad_mj.analysis.tables import Table  # a typo is answered before these slow imports
    from quad_mj.commands import terminal
    from quad_mj.training import job
    from quad_mj.training.baselines import left_out
    from quad_mj.training.monitor import Monitor

    task, agent = run.settings.task, run.config["agent"]["name"]
    benchmark, progress = task.benchmark(), partial(terminal.progress, unit=task.error_unit)
    print(f"Run folder: {run.path}", flush=True)
    terminal.print_verdict(run.mjcf)
    for warning in benchmark.warnings(run.conditions.airframe):
        print(warning, flush=True)
    with stopping.resumable(run.path) as stop:
        with progress(agent) as show:
            job.finish(run, monitor := Monitor(run, show, stop, progress))
        result, baselines = run.result, job.baselines_of(run, monitor)
        rows, given = {agent: result["metrics"]}, {agent: result.get("given", "")}
        if "start_metrics" in result:
            rows["untrained start"] = result["start_metrics"]
        for name in (name for name in benchmark.baselines if name != agent):
            monitor.raise_if_stopping()
            if (metrics := baselines.metrics(name)) is None:
                print(left_out(name))
            else:
                rows[name], given[name] = metrics, baselines.given(name)

    rows |= benchmark.reference_rows(agent, run.conditions)
    table = Table.of_metrics(titled(benchmark, run.config), benchmark.headings, rows)
    terminal.print_table(table.with_column("given", given))
    print(f"{result['env_steps']:,} steps in {result['train_seconds']:.0f} s.")
    print(f"Plots: {run.path / 'figures'}")
