"""Which loops are worth running in parallel, and where each of those nests belongs."""

from collections.abc import Mapping
from dataclasses import dataclass

from lsp_server.advise.machine import UnitKind
from lsp_server.advise.roofline import WORTHWHILE, Roofline
from lsp_server.normalize.facts import LoopFacts


@dataclass(frozen=True)
class NestAdvice:
    unit: UnitKind
    speedup: float
    """Over all of the CPU's cores."""


def recommend(
    loops: tuple[LoopFacts, ...], models: Mapping[UnitKind, Roofline]
) -> dict[int, NestAdvice]:
    """By loop id: in each nest, the outermost loops that are safe and gain from threads."""
    host = models["cpu"]
    found = {}
    for loop in (chosen for top in loops for chosen in _best(top, host)[1]):
        seconds = {kind: model.cost(loop).seconds for kind, model in models.items()}
        best = min(seconds, key=seconds.__getitem__)
        speedup = seconds["cpu"] / seconds[best]
        found[loop.id] = (
            NestAdvice(best, speedup) if speedup >= WORTHWHILE else NestAdvice("cpu", 1.0)
        )
    return found


def _best(loop: LoopFacts, host: Roofline) -> tuple[float, list[LoopFacts]]:
    """The least time for one run of the loop, and the loops to share out for that."""
    inner = [_best(child, host) for child in loop.children]
    below = host.alone(loop, whole=False) + host.workload.trips[loop.id] * sum(t for t, _ in inner)
    verdict = host.verdicts[loop.id]
    is_safe = verdict.kind in ("parallel", "conditional") and not verdict.unlikely
    if (is_safe and not _only_allocates(loop)) or loop.threaded:
        here = host.shared_out(loop)
        # The outer loop is the usual choice, so an inner one must be clearly better.
        if here * WORTHWHILE < host.alone(loop) and here < below * WORTHWHILE:
            return here, [loop]
    return below, [chosen for _, loops in inner for chosen in loops]


def _only_allocates(loop: LoopFacts) -> bool:
    """Threads would queue for the allocator."""
    nest = list(loop.nest())
    allocates = any(call.effect == "memory" for inner in nest for call in inner.calls)
    return allocates and not any(inner.work.flops for inner in nest)
