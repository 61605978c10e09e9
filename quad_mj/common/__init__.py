"""What every other folder may use: errors, files, caches, checked settings and outside code."""

from quad_mj.common.errors import Diverged, Interrupted, QuadError
