"""Puts results into words, and into JSON."""

import statistics
from collections import defaultdict

from benchmarks.mutation.running import Json
from benchmarks.mutation.scoring import ON_THAT_LINE, Result


def complaint(result: Result, *, with_card: bool) -> str:
    """Empty for a result that earned all of its marks."""
    if result.remark:
        return f"{result.id}: {result.remark}"
    missed = [mark for mark, earned in result.marks.items() if not earned]
    if not missed:
        return ""
    lines = [f"{result.id}: misses {', '.join(missed)}"]
    if with_card:
        run = result.run
        lines += [result.diff, f"{run.error}: {run.message}" if run.error else "", run.cards, *run.faults, ""]
    return "\n".join(lines)


def summary(results: list[Result]) -> str:
    marked = [result for result in results if result.marks]
    lines = []
    for kind in sorted({result.kind for result in marked}):
        lines.append(f"  {kind}: {_figures([result for result in marked if result.kind == kind])}")
    for where in sorted({result.where for result in marked if result.where}):
        lines.append(f"  fails {where}: {_figures([result for result in marked if result.where == where])}")
    if carded := [result for result in marked if result.marks.get("card")]:
        raising = [result for result in marked if result.where]
        lines += [
            f"  with a card: {_figures(carded)}",
            f"  baseline, the crashing line as origin: {_baseline(carded)} with a card; {_baseline(raising)} in all",
            f"  from the exception to the card: {_times([result.run.hook_ms for result in carded])}",
            f"  the same in processor time: {_times([result.run.hook_cpu_ms for result in carded])}",
        ]
    return "\n".join([*lines, _figures(marked)])


def as_json(result: Result) -> Json:
    return {
        "id": result.id,
        "kind": result.kind,
        "marks": result.marks,
        "where": result.where,
        "diff": result.diff,
        "hook_ms": round(result.run.hook_ms, 1),
        "hook_cpu_ms": round(result.run.hook_cpu_ms, 1),
    }


def _figures(results: list[Result]) -> str:
    by_mark = defaultdict(list)
    for result in results:
        for mark, earned in result.marks.items():
            by_mark[mark].append(earned)
    return "; ".join(f"{mark} {_share(by_mark[mark])}" for mark in sorted(by_mark))


def _baseline(results: list[Result]) -> str:
    return _share([result.where == ON_THAT_LINE for result in results])


def _share(earned: list[bool]) -> str:
    return f"{sum(earned)}/{len(earned)} ({sum(earned) / len(earned):.0%})"


def _times(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, worst {max(milliseconds):.0f} ms"
