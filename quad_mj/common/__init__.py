"""What every other folder may use: errors, files, caches, checked settings and outside code."""

from quad_mj.common.checking import (
    MAX_ENVS,
    Config,
    Count,
    Fraction,
    Positive,
    Section,
    Size,
    Spread,
    checked,
    unknown_key,
)
from quad_mj.common.errors import Diverged, Interrupted, QuadError
