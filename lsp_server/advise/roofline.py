"""The time that a function's loops take on a unit.

The outermost loop that can run in parallel is one launch, bounded by the unit's flop rate or its
bandwidth. Whatever is serial runs on one core of the host. The efficiencies below are judgements
from the field's experience, not fitted to any measurement.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from lsp_server.advise.machine import Unit, UnitKind
from lsp_server.advise.workload import Demand, Workload
from lsp_server.loops.verdicts import Verdict, can_collapse, is_too_short
from lsp_server.normalize.facts import LoopFacts, Stride

WORTHWHILE = 1.5
"""The least speed-up that is worth a change."""

_KINDS: tuple[UnitKind, ...] = ("cpu", "many_core", "gpu", "vector_engine")
_CORE_FLOPS = 4e9
_CORE_BANDWIDTH = 12e9
_CORE_CACHE_BANDWIDTH = 20e9  # from the last level, which is what `cache_mb` describes
_ADD_LATENCY = 1.6e-9  # four cycles at 2.5 GHz
_CACHE_SPEEDUP = 4
_WARP = 32
_REDUCTION_LAUNCHES = 2  # one to combine the partial results, and one to fetch the total
_SCAN_PASSES = 2  # one for the total of each part, and one for its values
# Each row is for a CPU, a many-core, a GPU and a vector engine.
_SHARE_OF_PEAK = (0.25, 0.2, 0.45, 0.35)
_DIVERGENCE = (0.5, 1.0, 0.5, 1.5)
_SHARE_OF_BANDWIDTH: Mapping[Stride, tuple[float, ...]] = {
    "invariant": (1, 1, 1, 1),
    "unit": (1, 1, 1, 1),
    "strided": (0.5, 0.3, 0.45, 0.6),
    "indirect": (0.55, 0.3, 0.45, 0.35),
    "irregular": (0.6, 0.35, 0.4, 0.3),
}
_PATTERN_PRIOR: Mapping[str, tuple[float, ...]] = {
    "sparse_linear_algebra": (1, 0.8, 0.85, 0.8),
    "unstructured_grid": (1, 0.7, 0.8, 0.6),
    "monte_carlo": (1, 0.7, 0.8, 0.4),
    "combinational_logic": (1, 0.6, 0.8, 0.4),
    "dynamic_programming": (1, 0.6, 0.6, 0.5),
    "graphical_models": (1, 0.7, 0.7, 0.6),
    "graph_traversal": (1, 0.4, 0.3, 0.15),
    "backtracking": (1, 0.4, 0.1, 0.05),
    "finite_state_machine": (1, 0.3, 0.1, 0.05),
}


class Cost(NamedTuple):
    parallel: float = 0
    serial: float = 0
    unknown: float = 0
    """The part of `serial` in loops that could not be judged."""
    compute_bound: float = 0
    """The part of `parallel` that the flop rate limits."""
    ideal: float = 0
    """What `parallel` would be if strides, branches and launches cost nothing."""

    @property
    def seconds(self) -> float:
        return self.parallel + self.serial

    def plus(self, other: "Cost", times: float = 1) -> "Cost":
        return Cost(
            self.parallel + times * other.parallel,
            self.serial + times * other.serial,
            self.unknown + times * other.unknown,
            self.compute_bound + times * other.compute_bound,
            self.ideal + times * other.ideal,
        )


class Roofline:
    def __init__(
        self,
        workload: Workload,
        verdicts: Mapping[int, Verdict],
        unit: Unit,
        probabilities: Mapping[str, float],
    ) -> None:
        self.workload = workload
        self.verdicts = verdicts
        self.unit = unit
        self.column = _KINDS.index(unit.kind)
        self.prior = (
            sum(
                probability * _PATTERN_PRIOR.get(label, (1, 1, 1, 1))[self.column]
                for label, probability in probabilities.items()
            )
            / (sum(probabilities.values()) or 1)
            or 1
        )

    def is_parallel(self, loop: LoopFacts) -> bool:
        verdict = self.verdicts[loop.id]
        if verdict.interchangeable:
            return all(map(self.is_parallel, loop.children))
        return verdict.kind in ("parallel", "conditional") or loop.threaded or bool(verdict.rewrite)

    def alone(self, loop: LoopFacts, *, whole: bool = True) -> float:
        """On one core of the host; if not `whole`, without its inner loops."""
        demand = self.workload.demand(loop, self.unit.cache_mb * 1e6, whole=whole)
        return _on_one_core(demand, self.workload.footprint_around(loop))

    def shared_out(self, loop: LoopFacts) -> float:
        """With only those iterations in parallel that a directive for threads would share out."""
        trips = self.workload.trips
        joined = is_too_short(loop) and can_collapse(loop, self.verdicts, self.workload.facts)
        width = trips[loop.id] * (trips[loop.children[0].id] if joined else 1)
        return self._launch(loop, self._demand(loop), width).seconds

    def cost(self, loop: LoopFacts) -> Cost:
        if not self.is_parallel(loop):
            own = self.alone(loop, whole=False)
            unknown = self.verdicts[loop.id].kind == "unknown"
            total = Cost(serial=own, unknown=own * unknown)
            for child in loop.children:
                inner = self.cost(child)
                inner = inner._replace(unknown=inner.serial) if unknown else inner
                total = total.plus(inner, self.workload.trips[loop.id])
            return total
        demand = self._demand(loop)
        launched = self._launch(loop, demand, self._width(loop))
        alone = _on_one_core(demand, self.workload.footprint_around(loop))
        # A loop too short to be worth a launch stays on the host.
        return launched if launched.seconds < alone else Cost(serial=alone)

    def _demand(self, loop: LoopFacts) -> Demand:
        sharers = _WARP if self.unit.kind == "gpu" else 1
        return self.workload.demand(loop, self.unit.cache_mb * 1e6, sharers=sharers)

    def _width(self, loop: LoopFacts, *, outermost: bool = True) -> float:
        inner = [self._width(x, outermost=False) for x in loop.children if self.is_parallel(x)]
        own = self.workload.trips[loop.id]
        sums = not outermost and not loop.children and any(s.operator for s in loop.scalars)
        if sums or self.verdicts[loop.id].interchangeable:
            own = math.sqrt(own)  # a sum splits into partial sums, but they must be combined
        return own * max(inner, default=1)

    def _launch(self, loop: LoopFacts, demand: Demand, width: float) -> Cost:
        unit, column = self.unit, self.column
        operations = demand.flops + demand.integer_operations
        divergence = 1 + _DIVERGENCE[column] * min(4 * demand.branches / (operations + 1), 2)
        compute = demand.double_flops / unit.fp64_tflops
        compute += (demand.single_flops + 2 * demand.integer_operations) / unit.fp32_tflops
        compute *= divergence / (1e12 * _SHARE_OF_PEAK[column])
        spread = sum(
            size / _SHARE_OF_BANDWIDTH[stride][column] for stride, size in demand.bytes.items()
        )
        memory = spread / (unit.bandwidth_gbs * 1e9)
        if self.workload.footprint_around(loop) < unit.cache_mb * 1e6 / 2:
            cores = unit.parallelism * _CORE_CACHE_BANDWIDTH / (unit.bandwidth_gbs * 1e9)
            memory /= max(min(_CACHE_SPEEDUP, cores), 1) if unit.kind == "cpu" else 2
        if unit.kind == "cpu":
            # A port reorders sums, so the CPU's may be too. Other recurrences wait at each step.
            compute = max(compute, demand.recurrent * _ADD_LATENCY / unit.parallelism)
            compute = max(compute, demand.scalar_operations / (_CORE_FLOPS * unit.parallelism))
        if self.verdicts[loop.id].rewrite == "scan":
            memory *= _SCAN_PASSES
        busy = min(width / unit.parallelism, 1)
        launches = 1 + _REDUCTION_LAUNCHES * (bool(loop.scalars) and unit.kind != "cpu")
        seconds = max(compute, memory) / (busy * self.prior) + launches * unit.launch_us * 1e-6
        ideal = max(compute / divergence, memory * sum(demand.bytes.values()) / (spread or 1))
        return Cost(seconds, compute_bound=seconds * (compute > memory), ideal=ideal / busy)


def _on_one_core(demand: Demand, footprint: float) -> float:
    operations = demand.flops + demand.integer_operations + demand.iterations + 2 * demand.branches
    in_cache = footprint < 1e6
    memory = sum(demand.bytes.values()) / (_CORE_BANDWIDTH * (_CACHE_SPEEDUP if in_cache else 1))
    return max(operations / _CORE_FLOPS, demand.chained * _ADD_LATENCY, memory)
