"""The errors that a user can act on."""


class QuadError(Exception):
    """Bad input or a failed run. The command prints the message as one line, with no traceback."""


class Diverged(QuadError):
    """The simulation or the learner produced numbers that mean nothing."""


class Interrupted(QuadError):
    """The user or the system asked to stop. All that was done so far is saved."""
