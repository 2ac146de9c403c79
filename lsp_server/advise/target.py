"""Chooses a function's unit, and says why."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal, NamedTuple

from lsp_server.advise.accesses import access_summary
from lsp_server.advise.libraries import called_library, replacement
from lsp_server.advise.machine import UNIT_NAMES, Machine, Unit, UnitKind
from lsp_server.advise.nests import NestAdvice, recommend
from lsp_server.advise.roofline import WORTHWHILE, Cost, Roofline
from lsp_server.advise.workload import Workload, large_size
from lsp_server.loops.verdicts import Blocker, Verdict
from lsp_server.normalize.facts import Facts, LoopFacts

Status = Literal["offload", "library", "blocked", "not_worth_it", "not_modelled", "host_code"]

NOT_KERNELS = ("support", "io")
_SIZE_STEP = 1.5
_COMMON_SIZE = 100
_UNTUNED = 2.0  # how much slower than the model a first port may run


@dataclass(frozen=True)
class Estimate:
    """A function's loops at the large size, without its callees."""

    size: float | None
    """None if constant bounds fix it."""
    flops: float
    bytes: float
    copied_bytes: float
    """What must cross the link, there and back."""
    seconds: dict[UnitKind, float]
    """Fastest first, with data resident."""
    serial_seconds: float
    """On one core of the host."""
    weight: float
    """The same at a size that is common to all functions, to compare them by."""


@dataclass(frozen=True)
class Gain:
    """Over all of the CPU's cores. A break-even size is None if the unit never gets ahead."""

    low: float
    likely: float
    high: float
    break_even_resident: float | None
    break_even_copied: float | None


@dataclass(frozen=True)
class Target:
    """The first reason is the answer in brief. `unit` is None for what cannot be modelled."""

    unit: UnitKind | None
    reasons: tuple[str, ...]
    status: Status = "not_modelled"
    gain: Gain | None = None
    blockers: tuple[Blocker, ...] = ()
    estimate: Estimate | None = None


@dataclass(frozen=True)
class Advice:
    target: Target
    nests: Mapping[int, NestAdvice] = field(default_factory=dict)
    work: Mapping[int, tuple[int, float]] = field(default_factory=dict)
    """The flops and bytes in one iteration of each loop's own body."""
    runs: Mapping[int, float] = field(default_factory=dict)
    """How often each loop's body runs in one call, at the common size."""
    kernel_target: Target | None = None
    """What the target would be if the function were not taken for support code."""


def host_code(label: str) -> Target:
    what = "input and output" if label == "io" else "set-up and control code"
    return Target("cpu", (f"{what} stays on the host",), "host_code")


def advise(
    facts: Facts,
    verdicts: Mapping[int, Verdict],
    probabilities: Mapping[str, float],
    machine: Machine,
) -> Advice:
    target = Target("cpu", ("it has no loop; it runs wherever its caller does",), "host_code")
    advice = Advice(target)
    if facts.loops:
        advice = _Advisor(facts, verdicts, probabilities, machine).advice()
    estimate = advice.target.estimate
    if library := called_library(facts, machine):
        reasons = library[1], "this assumes large operands that stay on the unit"
        advice = replace(
            advice, target=Target(library[0].kind, reasons, "library", estimate=estimate)
        )
    label = max(probabilities, key=probabilities.__getitem__)
    if label in NOT_KERNELS and probabilities[label] >= 0.5:
        target = replace(host_code(label), estimate=estimate)
        return replace(advice, target=target, kernel_target=advice.target if facts.loops else None)
    return advice


class _Wins(NamedTuple):
    """Whether a unit beats the host, with its data on the device and with that copied."""

    resident: bool
    copied: bool


class _Advisor:
    def __init__(
        self,
        facts: Facts,
        verdicts: Mapping[int, Verdict],
        probabilities: Mapping[str, float],
        machine: Machine,
    ) -> None:
        self.facts = facts
        self.verdicts = verdicts
        self.probabilities = probabilities
        self.machine = machine
        self.host = machine.units[0]
        self.size = large_size(facts)
        self.workload = Workload(facts, self.size or 1)

    def _model(self, workload: Workload, unit: Unit) -> Roofline:
        return Roofline(workload, self.verdicts, unit, self.probabilities)

    def _cost(self, workload: Workload, unit: Unit) -> Cost:
        model = self._model(workload, unit)
        total = Cost()
        for loop in self.facts.loops:
            total = total.plus(model.cost(loop))
        return total

    def _copied_bytes(self, workload: Workload) -> float:
        sizes: dict[object, float] = {}
        for demand in (workload.demand(loop, 0) for loop in self.facts.loops):
            for array, size in demand.arrays.items():
                sizes[array] = max(size * (1 + (array in demand.written)), sizes.get(array, 0))
        return sum(sizes.values())

    def advice(self) -> Advice:
        workload, loops = self.workload, self.facts.loops
        costs = {unit: self._cost(workload, unit) for unit in self.machine.units}
        costs = dict(sorted(costs.items(), key=lambda item: item[1].seconds))
        models = {unit.kind: self._model(workload, unit) for unit in costs}
        demands = [workload.demand(loop, self.host.cache_mb * 1e6) for loop in loops]
        common = workload.at(_COMMON_SIZE)
        estimate = Estimate(
            size=self.size,
            flops=sum(demand.counted_flops for demand in demands),
            bytes=sum(sum(demand.bytes.values()) for demand in demands),
            copied_bytes=self._copied_bytes(workload),
            seconds={unit.kind: cost.seconds for unit, cost in costs.items()},
            serial_seconds=sum(map(models["cpu"].alone, loops)),
            weight=sum(map(self._model(common, self.host).alone, loops)),
        )
        runs = {loop.id: common.trips[loop.id] for loop in loops}
        for loop in self.facts.all_loops():
            runs |= {x.id: runs[loop.id] * common.trips[x.id] for x in loop.children}
        return Advice(
            replace(self._target(costs), estimate=estimate),
            recommend(loops, models),
            {loop.id: workload.per_iteration(loop) for loop in self.facts.all_loops()},
            runs,
        )

    def _target(self, costs: dict[Unit, Cost]) -> Target:
        best, *others = costs
        host, cost = costs[self.host], costs[best]
        # With no flops and no traffic, only the units' start-up times differ.
        speedup = host.seconds / cost.seconds if cost.serial + cost.ideal + cost.unknown else 1
        path = self._hot_path()
        blockers = tuple(blocker for x in path for blocker in self.verdicts[x.id].blockers[:1])
        if host.unknown > host.seconds / 2:
            loop = next((x for x in path if self.verdicts[x.id].kind == "unknown"), path[0])
            return Target(None, (f"cannot be modelled: {self.verdicts[loop.id].reasons[0]}",))
        if speedup < WORTHWHILE:
            status, reasons = self._why_not(path, cost, speedup)
            reasons += replacement(self.facts, self.probabilities, self.host)
            return Target("cpu", tuple(reasons), status, blockers=blockers)
        race = cache(partial(self._race, best))  # both searches start with the same sizes
        gain = Gain(
            low=host.seconds / (cost.serial + _UNTUNED * cost.parallel),
            likely=speedup,
            # The CPU's own code is seldom as good as its roofline either.
            high=max(host.seconds / (cost.serial + cost.ideal), speedup) * 1.25,
            break_even_resident=self._break_even(lambda size: race(size).resident),
            break_even_copied=self._break_even(lambda size: race(size).copied),
        )
        reasons = [
            *self._headline(gain),
            *self._evidence(path, cost),
            *replacement(self.facts, self.probabilities, best),
            f"then: {', '.join(UNIT_NAMES[unit.kind] for unit in others)}",
        ]
        return Target(best.kind, tuple(reasons), "offload", gain, blockers)

    def _hot_path(self) -> list[LoopFacts]:
        """From an outermost loop down to the body that takes the most time on the host."""
        path: list[LoopFacts] = []
        loops = self.facts.loops
        while loops:
            demands = {loop.id: self.workload.demand(loop, 0) for loop in loops}
            weights = {name: d.iterations + d.flops for name, d in demands.items()}
            path.append(max(loops, key=lambda loop: weights[loop.id]))
            loops = path[-1].children
        return path

    def _headline(self, gain: Gain) -> tuple[str, str]:
        low, likely, high = map(rounded, (gain.low, gain.likely, gain.high))
        text = f"about {likely:g}x the CPU ({low:g}x to {high:g}x)"
        stays, copied = "with its data on the device", "copied on every call,"
        if self.size is None:
            return (
                f"{text} at its fixed size, {stays}",
                f"{copied} {'it still wins' if gain.break_even_copied else 'the CPU wins'}",
            )
        ahead = f"ahead from n ≈ {gain.break_even_resident:,.0f}; {copied}"
        return (
            f"{text} at n = {rounded(self.size):,.0f}, {stays}",
            f"{ahead} it still wins from n ≈ {gain.break_even_copied:,.0f}"
            if gain.break_even_copied
            else f"{ahead} the CPU wins",
        )

    def _race(self, unit: Unit, size: float) -> _Wins:
        workload = self.workload if size == self.size else self.workload.at(size)
        there, here = (self._cost(workload, x).seconds for x in (unit, self.host))
        copies = (self._copied_bytes(workload) / (unit.transfer_gbs * 1e9)) if there < here else 0
        return _Wins(resident=there < here, copied=there + copies < here)

    def _break_even(self, is_ahead: Callable[[float], bool]) -> float | None:
        """The size from which the unit stays ahead. None if it is behind at the large size."""
        behind, ahead = 1.0, self.size or 1.0
        if not is_ahead(ahead):
            return None
        while ahead > behind * _SIZE_STEP:
            middle = math.sqrt(ahead * behind)
            behind, ahead = (behind, middle) if is_ahead(middle) else (middle, ahead)
        return rounded(ahead)

    def _evidence(self, path: list[LoopFacts], cost: Cost) -> list[str]:
        kinds = [self.verdicts[loop.id].kind for loop in path]
        top = next((n for n, kind in enumerate(kinds) if kind in ("parallel", "conditional")), 0)
        loop, body = path[top], path[-1]
        flops, moved = self.workload.per_iteration(body)
        bound = "compute" if cost.compute_bound > cost.parallel / 2 else "bandwidth"
        work = f"{flops} flop{'s' * (flops != 1)} and {moved:.0f} bytes per iteration"
        reasons = [f"{_where(loop)}: {kinds[top]}; {work}, and {bound}-bound"]
        reasons += access_summary(body)
        reasons += [f"safe {text}" for text in self.verdicts[loop.id].assumptions[:2]]
        reasons += [
            f"this assumes that {_where(x)} is rewritten as a parallel {rewrite}"
            for x in path[: top or None]
            if (rewrite := self.verdicts[x.id].rewrite)
        ]
        if top and self.verdicts[path[top - 1].id].interchangeable:
            reasons.append(f"this assumes that {_where(path[top - 1])}'s sum is moved inside it")
        elif top and not self.verdicts[path[top - 1].id].rewrite:
            reasons.append(
                f"{_where(path[top - 1])} is serial, so each of its iterations is a launch"
            )
        return reasons

    def _why_not(
        self, path: list[LoopFacts], best: Cost, speedup: float
    ) -> tuple[Status, list[str]]:
        blocked = [loop for loop in path if self.verdicts[loop.id].kind == "serial"]
        causes = [f"{_where(x)} is serial: {self.verdicts[x.id].reasons[0]}" for x in blocked]
        if len(blocked) == len(path) or (blocked and best.serial > best.parallel):
            return "blocked", [causes[-1] if len(blocked) == len(path) else causes[0]]
        if len(self.machine.units) == 1:
            reason = f"the machine `{self.machine.name}` has no other unit"
        elif self.size is None:
            reason = "not worth it: its constant bounds leave too little work for a launch"
        else:
            reason = (
                f"not worth it: the best gain is {speedup:.1f}x, at n = {rounded(self.size):,.0f}"
            )
        return "not_worth_it", [reason, *causes[:1]]


def _where(loop: LoopFacts) -> str:
    return f"line {loop.position.line}" if loop.position else "the loop"


def rounded(value: float) -> float:
    """To the one figure that the model can stand behind."""
    return float(f"{value:.2g}" if value < 3 else f"{value:.1g}")
