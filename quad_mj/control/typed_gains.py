"""Betaflight's gains as a pilot types them: the firmware's own names, and a log's own numbers."""

from collections.abc import Mapping

import numpy as np

from quad_mj.control.betaflight_tune import AXES, DEFAULT_GAINS, SHARED, has_tune, numbers_of
from quad_mj.control.betaflight_versions import highest_gains, version_of

LINES = {"d_min": "d_min", "d_max": "d_max", "f": "ff_weight"}  # of a header, beside its PID lines


class TypedGains:
    """Tables are (axis, term). Without a tune in the header, they are the newest defaults."""

    def __init__(self, header: Mapping[str, str]) -> None:
        self.header, highest = dict(header), highest_gains(version_of(header))
        # Until 4.5 `d` is the D of fast moves, and from then on it is the D at rest.
        self.terms = ("p", "i", *(("d_min", "d") if "d_min" in header else ("d", "d_max")), "f")
        self.highest, defaults = (
            x[: -len(SHARED)].reshape(len(AXES), -1) for x in (highest, DEFAULT_GAINS)
        )
        self.unknown: list[str] = []
        if not has_tune(header):
            self.header = self.header_with(defaults)
        pids = np.transpose([numbers_of(self.header, f"{axis}PID")[:3] for axis in AXES])
        found = dict(zip("pid", pids, strict=True))
        found |= {term: numbers_of(self.header, line) for term, line in LINES.items()}
        self.unknown = [term for term in self.terms if len(found[term]) != len(AXES)]
        found |= dict.fromkeys(self.unknown, np.zeros(len(AXES)))
        self.flown = np.transpose([found[term] for term in self.terms])

    def header_with(self, table: np.ndarray) -> dict[str, str]:
        """The header of a log that is flown with these gains."""
        typed = dict(zip(self.terms, table.T.astype(int).astype(str), strict=True))
        lines = {f"{axis}PID": [typed[x][n] for x in "pid"] for n, axis in enumerate(AXES)}
        lines |= {LINES[x]: typed[x] for x in typed if x in LINES and x not in self.unknown}
        return self.header | {line: ",".join(words) for line, words in lines.items()}

    def named(self, table: np.ndarray) -> dict[str, int]:
        """Without those whose flown values are not known."""
        return {
            f"{term}_{axis}": int(value)
            for axis, row in zip(AXES, table, strict=True)
            for term, value in zip(self.terms, row, strict=True)
            if term not in self.unknown
        }
