"""Finish one run in this process, and show it beside its rivals."""

from quad_mj.analysis.published import nearest_row
from quad_mj.analysis.tables import HEADINGS, Table
from quad_mj.commands import stopping, terminal
from quad_mj.runs import Run
from quad_mj.training import job, rivals
from quad_mj.training.monitor import Monitor


def finish_and_show(run: Run) -> None:
    task, agent = run.settings.task, run.settings.agent.name
    print(f"Run folder: {run.path}", flush=True)
    with stopping.resumable(run.path) as stop, terminal.progress(agent, task.name) as show:
        job.finish(run, Monitor(run, show, stop))

    result, conditions = run.result, rivals.conditions_of(run)
    rows = {agent: result["metrics"]}
    if "start_metrics" in result:
        rows["untrained start"] = result["start_metrics"]
    for name in ("pid", "pid_tuned"):
        if name != agent:
            rows[name] = rivals.metrics(name, task, conditions, keep=run.tuned_pid, say=print)
    label, rows[label] = nearest_row(task.name, agent)
    title = f"{task.name} benchmark on {conditions.airframe.name}"
    terminal.print_table(Table.of_metrics(title, HEADINGS[task.name], rows))
    print(f"{result['env_steps']:,} steps in {result['train_seconds']:.0f} s.")
    print(f"Plots: {run.path / 'figures'}")
