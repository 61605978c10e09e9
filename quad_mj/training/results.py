"""What a finished run or an evaluation leaves in its folder: a flight, figures and the result."""

from collections.abc import Mapping
from typing import Any

from quad_mj.runs.run import Run
from quad_mj.runs.settings import described
from quad_mj.tasks.fleet import Flight
from quad_mj.tasks.task import Benchmark, Task


def write(
    run: Run,
    task: Task,
    benchmark: Benchmark,
    controller: Any,
    flights: Mapping[str, Flight],
    **result: Any,
) -> None:
    """The first flight is the controller's own. The result comes last, as it says `done`."""
    from quad_mj.analysis import figures, style  # matplotlib is slow to import

    label, flight = next(iter(flights.items()))
    run.write_flight(flight)
    drawn = benchmark.figures(flights, run.conditions.airframe)
    if "gains" in flight:
        span = benchmark.close_up(flight)
        drawn["gains"] = figures.gains(controller.architecture.pid, flight, span)
    if curve := run.curve:
        drawn["learning_curve"] = figures.learning_curves({label: [curve]}, task.error_unit)
    which = benchmark.recorded_as(run.conditions)
    for name, figure in drawn.items():
        is_one_of_many = which and name != "learning_curve"
        style.caption(figure, title(run, benchmark) + f": {which}" * bool(is_one_of_many))
        style.save(figure, run.path / "figures" / name)
    result |= {"task": task.name, "error_unit": task.error_unit}
    run.write_result("done", **result, headings=dict(benchmark.headings), benchmark=benchmark.title)


def title(run: Run, benchmark: Benchmark) -> str:
    """Says what was flown."""
    return f"{benchmark.title} on {described(run.config)}"
