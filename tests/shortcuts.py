"""Less work for tests that read no metric's value and look at no figure.

Each takes a function like `setattr`. Run as a script, this is `quad-mj` with all of them taken.
"""

import sys

from quad_mj.commands.main import main, tune_process


def fly_few(patch):
    """Two short pulses as the rate benchmark, two flights to validate, one generation to tune."""
    from quad_mj import RateTask, SpiralTask, TrackTask
    from quad_mj.common import cache
    from quad_mj.tasks.rate import benchmark, scaling
    from quad_mj.training.baselines import Baselines

    made, key = Baselines._made, cache.key

    def hardly_tuned(baselines, recipe):
        return made(baselines, type(recipe)(recipe.config | {"steps": 1}))

    def short_timing(airframe):
        scale = scaling.time_scale(airframe)
        return [round(ms * scale) for ms in (128, 1152, 1280)]

    patch(benchmark.PulseBenchmark.commands, "__defaults__", (2,))
    patch(benchmark, "pulse_timing", short_timing)
    for task in (RateTask, SpiralTask, TrackTask):
        patch(task, "validation_flights", 2)
    patch(Baselines, "_made", hardly_tuned)
    patch(cache, "key", lambda *values: key("hardly tuned", *values))  # no real run may get those


def leave_blank(patch):
    """Figures are still built and their files written, but the slow drawing is left out."""
    from matplotlib.figure import Figure

    from quad_mj.analysis import style

    render = style.render
    patch(style, "render", lambda figure, *where: render(Figure((0.1, 0.1)), *where))


if __name__ == "__main__":
    tune_process()
    from quad_mj.commands import sweep

    class Job(sweep.Job):
        """A launcher sends this class whole to its workers, so they take the shortcuts too."""

        def finish(self, *arguments):
            fly_few(setattr), leave_blank(setattr)
            return super().finish(*arguments)

    sweep.Job = Job
    fly_few(setattr), leave_blank(setattr)
    sys.exit(main())
