"""The env and the rollout, written once, and a folder for each task."""

from quad_mj.tasks.baseline import Baseline, Log
from quad_mj.tasks.fleet import TESTING, Fleet, Flight, fly, rollout
from quad_mj.tasks.model import Given, Model, delayed
from quad_mj.tasks.step import Reward, Step, Term
from quad_mj.tasks.task import Benchmark, Costs, Figure, Metrics, PidTask, Search, Task
from quad_mj.tasks.trials import TrialTask
