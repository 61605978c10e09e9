"""What `quad-mj eval` does once its words are checked."""

from pathlib import Path
from typing import Any

from rich.progress import track

from quad_mj import files, load_controller
from quad_mj.analysis import benchmark, degradation, figures, style
from quad_mj.analysis.published import nearest_row
from quad_mj.analysis.tables import HEADINGS, Table
from quad_mj.commands import config
from quad_mj.commands.eval_request import Request
from quad_mj.control.cascade import Cascade
from quad_mj.control.controller import Controller
from quad_mj.control.inner_loop import CascadeOverRates
from quad_mj.errors import QuadError
from quad_mj.runs import SHIPPED, Run
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws
from quad_mj.training import rivals

Rows = dict[str, benchmark.Metrics]


class Evaluation:
    """Reads and checks every input when made, before there is a folder to write to."""

    def __init__(self, request: Request, beside: list[str]) -> None:
        self.request, self.run = request, request.run
        self.task, self.agent = self.run.settings.task, self.run.settings.agent.name
        flown = Run.find(request.inner) if request.inner else self.run
        mjcf = config.airframe_mjcf(request.airframe) if request.airframe else flown.mjcf
        self.conditions = Conditions(mjcf, request.imu, request.world, request.threads)

        controller = Controller.load(self.run.finished_controller)
        label = self.run.path.name if self.run.path.is_relative_to(SHIPPED) else self.agent
        self.pilots: dict[str, Any] = {label: controller}
        if request.inner:
            self.pilots = {f"{self.agent} over {request.inner}": self._over_rates(controller)}
        for name in beside:
            self.pilots[name] = other = load_controller(name)
            if other.task != request.task:
                raise QuadError(
                    f"{name} is a {other.task} controller: it cannot fly {request.task}"
                )
        if request.setpoints:
            self._read_log(Path(request.setpoints).expanduser())

    def add_rivals(self, folder: Path) -> None:
        """The PIDs, tuned for what the controller trained for; on a log, for the craft flown."""
        request, own = self.request, rivals.conditions_of(self.run)
        if request.inner:
            return
        if request.setpoints:
            own = self.conditions
        kept = self.run.tuned_pid.exists() and not request.setpoints
        keep = self.run.tuned_pid if kept else folder / "pid_tuned.json"
        for name in ("pid_tuned", "pid"):
            if name not in self.pilots:
                self.pilots[name] = rivals.controller(name, self.task, own, keep, print)

    def benchmark(self, folder: Path) -> tuple[Table, Rows]:
        rows = {
            name: benchmark.measure(pilot, self.conditions) for name, pilot in self.pilots.items()
        }
        flights = {name: benchmark.record(p, self.conditions) for name, p in self.pilots.items()}
        Run(folder).write_flight(next(iter(flights.values())))
        figures.draw_run(folder / "figures", next(iter(self.pilots.values())), flights)
        label, published = nearest_row(self.task.name, self.agent)
        title = f"{self.task.name} benchmark on {self.conditions.airframe.name}"
        return Table.of_metrics(title, HEADINGS[self.task.name], rows | {label: published}), rows

    def replay(self, folder: Path) -> tuple[Table, Rows]:
        from quad_mj.analysis import replay

        rows: Rows = {}
        rates = {}
        for name, pilot in self.pilots.items():
            rows[name], rates[name] = replay.measure(pilot, self.conditions, self.commands)
        if self.log.gyro is not None:
            rows["the real craft"] = replay.real_metrics(self.log)
        style.save(replay.figure(self.log, rates), folder / "figures" / "replay")
        where = f"{self.conditions.airframe.name}, at {self.request.throttle} throttle"
        title = f"{self.log.time[-1]:.0f} s of logged commands on {where}"
        return Table.of_metrics(title, replay.HEADINGS, rows), rows

    def degrade(self, folder: Path) -> None:
        pilots = {name: p for name, p in self.pilots.items() if name != "pid" or name == self.agent}
        total = (
            len(pilots) * len(degradation.LEVELS) * len(degradation.disturbances(self.task.name))
        )
        samples = list(track(degradation.sweep(pilots, self.conditions), "Disturbing", total))
        files.write_text(folder / "degradation.csv", degradation.table(samples).csv())
        style.save(degradation.figure(samples, self.task.name), folder / "figures" / "degradation")

    def _over_rates(self, outer: Controller) -> CascadeOverRates:
        inner = load_controller(str(self.request.inner))
        if not inner.law.follows_collective:
            raise QuadError(
                f"inner={self.request.inner} does not follow a commanded throttle: "
                "use rate/flight, a run with experiment=flight, or a rate PID"
            )
        if outer.policy is not None:
            raise QuadError("inner= needs a cascade with fixed gains, such as spiral/pid_tuned")
        cascade = laws.carried_over(self.task, inner.law.airframe, outer.law)
        assert isinstance(cascade, Cascade)
        return CascadeOverRates(cascade, inner)

    def _read_log(self, path: Path) -> None:
        from quad_mj import logs  # pandas is slow to import
        from quad_mj.analysis import replay

        self.log = logs.read(path, self.request.time_unit, self.request.rate_unit)
        for note in self.log.notes:
            print(note)
        if self.request.throttle == "hover":
            self.commands = replay.commands(self.log, self.conditions.airframe.hover_throttle)
            return
        if self.log.throttle is None or abs(self.log.throttle - 0.5).max() > 0.5:
            raise QuadError(f"throttle=pilot: {path} has no throttle column that runs from 0 to 1")
        for name, pilot in self.pilots.items():
            if not pilot.law.follows_collective:
                raise QuadError(f"throttle=pilot: {name} chooses its own thrust; use rate/flight")
        self.commands = replay.commands(self.log, self.log.throttle)
