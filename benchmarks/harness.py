"""Timing, and the lines of the report."""

import time
from collections.abc import Callable


def timed[Result](work: Callable[[], Result], runs: int = 1) -> tuple[float, Result]:
    """Return the seconds that the fastest of some runs took, and the last result."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def heading(*columns: str) -> None:
    print()
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.{int(seconds < 0.02)}f} ms" if seconds < 1 else f"{seconds:.1f} s"


def slower(work: str, ours: float, beside: str, theirs: float) -> None:
    line(work, duration(ours), beside, duration(theirs), f"{ours / theirs:.1f} times as long")


def faster(work: str, ours: float, beside: str, theirs: float) -> None:
    line(work, duration(ours), beside, duration(theirs), f"{theirs / ours:.1f} times faster")
