"""Timing a call and its peer on larger and larger inputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmarks.harness import peak_bytes, race

Call = Callable[[], Any]

TEN_TIMES_CROHME = 857_820
SIZES = 1, 100, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, TEN_TIMES_CROHME
VALIDATION = 3e-4  # Seconds that a call may take beyond its peer's.


@dataclass
class Case:
    """A call, and what it should not be slower than."""

    name: str  # A public name or a command.
    how: str
    peer: str
    prepare: Callable[[int], tuple[Call, Call]]  # Returns both calls for a number of samples.
    sizes: Sequence[int] = SIZES
    is_cold: bool = False  # Each call starts a process, and returns its peak memory.

    @property
    def label(self) -> str:
        return f"{self.name} {self.how}".strip()


class Rung(NamedTuple):
    size: int
    seconds: float
    peer_seconds: float
    is_estimate: bool  # The peer would have taken too long, and its time is extrapolated.

    @property
    def gap(self) -> float:
        return self.seconds / (self.peer_seconds + VALIDATION)


class Result(NamedTuple):
    case: Case
    rungs: list[Rung]
    peaks: list[int]  # Bytes on the last rung: ours, then the peer's if it is quick enough.

    @property
    def growth(self) -> float:
        """The power of the size that the time grows with, over the last two steps."""
        low, high = self.rungs[-3:][0], self.rungs[-1]
        if low is high:
            return math.nan
        return math.log(high.seconds / low.seconds, high.size / low.size)


def climb(case: Case, limit: float, largest: int) -> Result:
    """Time three sizes, and further ones while their samples would add under `limit` seconds."""
    ours: dict[int, float] = {}
    theirs: dict[int, float] = {}
    rungs = []
    for size in case.sizes:
        if size > largest or (len(rungs) >= 3 and _added_seconds(ours, size) > limit):
            break
        call, peer = case.prepare(size)
        calls = {"ours": call}
        if (case.is_cold and len(rungs) < 3) or _added_seconds(theirs, size) < 2 * limit:
            calls["peer"] = peer
        if not rungs and not case.is_cold:
            race(calls, rounds=1)
        timings = race(calls, rounds=25, budget=0.08)
        ours[size] = timings["ours"].seconds
        if "peer" in calls:
            peer_seconds = theirs[size] = timings["peer"].seconds
        else:
            peer_seconds = theirs[case.sizes[0]] + _added_seconds(theirs, size)
        rungs.append(Rung(size, ours[size], peer_seconds, "peer" not in calls))
    if case.is_cold:
        return Result(case, rungs, [timing.result for timing in timings.values()])
    traced = [call for name, call in calls.items() if name == "ours" or peer_seconds < limit / 2]
    return Result(case, rungs, list(map(peak_bytes, traced)))


def _added_seconds(measured: dict[int, float], size: int) -> float:
    """Estimate what `size` samples add to the time of the fewest, if it grows linearly."""
    if len(measured) < 2:
        return 0.0
    fewest, *_, last = measured
    # The least of all times, lest one slow start send a case on to sizes that take minutes.
    return (measured[last] - min(measured.values())) * (size - fewest) / (last - fewest)
