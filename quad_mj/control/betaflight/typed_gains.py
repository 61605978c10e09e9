"""Betaflight's gains as a pilot types them: the firmware's own names, and a log's own numbers."""

import numpy as np

from quad_mj.control.betaflight import tune
from quad_mj.control.betaflight.tune import AXES, SHARED, Header, numbers_of


class TypedGains:
    """Arrays are in the order of `GAIN_NAMES`. Without a tune, the flown gains are the defaults.

    A gain that a header lacks counts as 0 here, and is never named or written.
    """

    def __init__(self, header: Header) -> None:
        version, self.header = tune.version_of(header), dict(header)
        # Until 4.5 `d` is the D of fast moves, and from then on it is the D at rest.
        both_d = ("d_min", "d") if "d_min" in header else ("d", "d_max")
        boost = "feedforward_boost" if (version or tune.NEWEST) >= tune.WITH_SLIDERS else "ff_boost"
        self.names = [f"{term}_{axis}" for axis in AXES for term in ("p", "i", *both_d, "f")]
        self.names += [boost, *SHARED[1:]]
        self.lines = {f"{axis}PID": [f"{term}_{axis}" for term in "pid"] for axis in AXES}
        for line, term in (("d_min", "d_min"), ("d_max", "d_max"), ("ff_weight", "f")):
            self.lines[line] = [f"{term}_{axis}" for axis in AXES]
        self.lines |= {name: [name] for name in self.names[-len(SHARED) :]}

        self.known = set(self.names)
        if not tune.has_tune(header):
            self.header = self.header_with(tune.DEFAULT_GAINS)
        found: dict[str, int] = {}
        for line, names in self.lines.items():
            if len(numbers := numbers_of(self.header, line)) >= len(names):
                found |= zip(names, numbers, strict=False)
        self.known &= found.keys()
        self.flown = np.array([found.get(name, 0.0) for name in self.names])
        self.highest = np.maximum(tune.highest_gains(version), self.flown)

    def named(self, gains: np.ndarray) -> dict[str, int]:
        return {
            name: int(x) for name, x in zip(self.names, gains, strict=True) if name in self.known
        }

    def header_with(self, gains: np.ndarray) -> dict[str, str]:
        """The header of a log that is flown with these gains."""
        typed = self.named(gains)
        return self.header | {
            line: ",".join(str(typed[name]) for name in names)
            for line, names in self.lines.items()
            if self.known.issuperset(names)
        }
