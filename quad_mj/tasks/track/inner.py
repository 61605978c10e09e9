"""`eval … inner=`: the spiral benchmark, with a rate controller under the cascade."""

from typing import Any

from quad_mj.common import files
from quad_mj.common.checking import Config
from quad_mj.common.errors import QuadError
from quad_mj.control.classical.cascade import Cascade
from quad_mj.control.classical.over_rates import CascadeOverRates
from quad_mj.saved.folder import Folder
from quad_mj.tasks.track import pids
from quad_mj.tasks.track.spiral_benchmark import SpiralBenchmark


class OverRates(SpiralBenchmark):
    """The craft is the inner controller's."""

    baselines = ()

    def __init__(self, inner: str) -> None:
        self.name, self.run = inner, Folder.find(inner)
        self.mjcf, self.title = self.run.mjcf, f"{self.title} over {inner}"
        if "collective" not in self.run.controller().inputs:
            raise QuadError(
                f"inner={inner} does not follow a commanded throttle: "
                "use rate/flight, a run with experiment=flight, or a rate PID"
            )

    def default_config(self, trained: Config) -> Config:
        return trained | {"airframe": files.read_yaml(self.run.path / "config.yaml")["airframe"]}

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        if not isinstance(controller, Cascade):
            raise QuadError("inner= needs a cascade with fixed gains, such as spiral/pid_tuned")
        inner = self.run.controller()
        cascade = pids.carried_over(controller, inner.airframe, controller.feedforward)
        return f"{label} over {self.name}", CascadeOverRates(cascade, inner)
