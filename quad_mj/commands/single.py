"""Finish one run in this process, and show it beside its baselines."""

from functools import partial

from quad_mj.analysis.tables import Table
from quad_mj.commands import stopping, terminal
from quad_mj.runs.run import Run
from quad_mj.training import job, results
from quad_mj.training.baselines import left_out
from quad_mj.training.monitor import Monitor


def finish_and_show(run: Run) -> None:
    task, agent = run.settings.task, run.config["agent"]["name"]
    benchmark, progress = task.benchmark(), partial(terminal.progress, unit=task.error_unit)
    print(f"Run folder: {run.path}", flush=True)
    terminal.print_verdict(run.mjcf)
    with stopping.resumable(run.path) as stop:
        with progress(agent) as show:
            job.finish(run, monitor := Monitor(run, show, stop, progress))
        result, baselines = run.result, job.baselines_of(run, monitor)
        rows = {agent: result["metrics"]}
        if "start_metrics" in result:
            rows["untrained start"] = result["start_metrics"]
        for name in (name for name in benchmark.baselines if name != agent):
            monitor.raise_if_stopping()
            if (metrics := baselines.metrics(name)) is None:
                print(left_out(name))
            else:
                rows[name] = metrics

    rows |= benchmark.reference_rows(agent, run.conditions)
    terminal.print_table(Table.of_metrics(results.title(run, benchmark), benchmark.headings, rows))
    print(f"{result['env_steps']:,} steps in {result['train_seconds']:.0f} s.")
    print(f"Plots: {run.path / 'figures'}")
