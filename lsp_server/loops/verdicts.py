"""A verdict for each loop, with its reasons. Only what is proved here is called parallel."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from lsp_server.loops.findings import MAX_NAMED, Finding, Kind, at
from lsp_server.loops.memory import memory_findings
from lsp_server.loops.source.syntax import Source
from lsp_server.normalize.facts import Callee, Facts, LoopFacts, Role, Scalar

_REDUCTIONS = {"+": "sum", "*": "product", "max": "maximum", "min": "minimum"}
_SERIAL_CALLS = {
    "io": "does input or output; move that out of the loop",
    "mpi": "communicates through MPI; move that out of the loop",
    "random": "draws from one random stream; give each iteration its own generator",
    "state": "changes a global or saved variable; pass that as an argument",
    "stop": "can end the program; set a flag, and test it after the loop",
}
_REWRITES = {
    "scan": "it is a running sum, so compute its values first, with a scan",
    "search": "it is a search for an extreme, so reduce the value and its position together",
}
_RECURS = "its optimised code reads what another iteration writes; scan the source to see where"
_TANGLED = "its vector code is not fully understood; scan the source for a verdict"
_FEW_ITERATIONS = 32
_HARMLESS_CALLS = ("math", "memory", "runtime", "threads", "check")
_WORST_FIRST: tuple[Kind, ...] = ("serial", "unknown", "conditional", "parallel")


@dataclass(frozen=True)
class Blocker:
    """`line` is in the function's own file."""

    text: str
    line: int


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reasons: tuple[str, ...]
    assumptions: tuple[str, ...] = ()
    """All that a conditional verdict rests on. Each starts with "if"."""
    blockers: tuple[Blocker, ...] = ()
    scratch: tuple[str | None, ...] = ()
    """The arrays that must be made private."""
    unlikely: bool = False
    """An assumption of it seldom holds, so it is not recommended."""
    interchangeable: bool = False
    """It is serial only because it sums into an array, so it can move inside its inner loop."""
    rewrite: Role | None = None
    """It is serial only because it is that, for which there is a parallel algorithm."""


def verdicts(facts: Facts, source: Source | None = None) -> dict[int, Verdict]:
    """By loop id. `source` is the text that was compiled, if it is at hand."""
    found = {}
    pending: list[tuple[LoopFacts, ...]] = [(loop,) for loop in facts.loops]
    for nest in pending:
        found[nest[-1].id] = _verdict(nest, facts, source)
        pending += [(*nest, child) for child in nest[-1].children]
    return found


def can_collapse(loop: LoopFacts, found: Mapping[int, Verdict], facts: Facts) -> bool:
    """Whether it holds only one loop, which is as safe and whose bounds do not change."""
    if len(loop.children) != 1 or loop.calls or any(access.write for access in loop.accesses):
        return False
    (inner,) = loop.children
    outer, verdict = found[loop.id], found[inner.id]
    bounds = [facts.symbols[name] for factors, _ in inner.trips or () for name in factors]
    return (
        verdict.kind in ("parallel", "conditional")
        and set(verdict.assumptions) <= set(outer.assumptions)
        and not (inner.steppers or inner.conditional or any(loop.id in b.varies for b in bounds))
        and len(inner.scalars) == len(loop.scalars)
    )


def is_too_short(loop: LoopFacts) -> bool:
    """For the threads of a node. They get its inner loop too, if that can be collapsed."""
    return (loop.fixed_trips or _FEW_ITERATIONS) < _FEW_ITERATIONS


def _verdict(nest: tuple[LoopFacts, ...], facts: Facts, source: Source | None) -> Verdict:
    loop = nest[-1]
    # A variable in an inner scope may have the name of one that is carried.
    names = Counter(variable.name for variable in loop.assigned)
    plain = [
        v for v in loop.assigned if v.name and names[v.name] == 1 and v.kind in ("integer", "float")
    ]
    fresh = {variable.name for variable in plain if variable.always and not variable.read_first}
    numbers = {variable.name for variable in plain}
    findings = [*_control(loop, fresh), *_private(loop)]
    scalars = [_scalar(s, facts, s.name in numbers) for s in loop.scalars if s.name not in fresh]
    if any(x.factor > 1 and any(s.operator for s in x.scalars) for x in loop.children):
        # Its variables may only be the optimiser's copies of that total.
        scalars = [Finding("unknown", _TANGLED) if f.kind == "serial" else f for f in scalars]
    findings += [_as_far_as_known(finding, loop) for finding in scalars]
    findings += filter(None, (_call(call) for inner in loop.nest() for call in inner.calls))
    if loop.counted and not any(f.kind == "serial" and not f.role for f in findings):
        findings += [_as_far_as_known(f, loop) for f in memory_findings(nest, facts, source)]
    if loop.recurs:
        findings.append(Finding("unknown", _RECURS))
    elif loop.may_recur and loop.from_lanes:
        findings.append(Finding("unknown", _TANGLED))
    kinds = {finding.kind for finding in findings}
    kind: Kind = next((kind for kind in _WORST_FIRST if kind in kinds), "parallel")
    deciding = list({f.text: f for f in findings if f.kind == kind}.values())
    reasons = [finding.text for finding in deciding]
    if kind == "conditional":
        reasons += dict.fromkeys(f.text for f in findings if f.kind == "parallel")
    elif kind == "parallel":
        reasons.insert(0, "no iteration touches what another writes")
    if len(deciding) > MAX_NAMED + 1:
        reasons[MAX_NAMED:] = [f"and {len(reasons) - MAX_NAMED} more"]
    if loop.threaded:
        reasons.append("it already runs under OpenMP or OpenACC")
    if facts.optimised and kind in ("parallel", "conditional"):
        reasons.append("this rests on the optimised object, which may have reordered the loop")
    only_sums = all(f.is_array_sum for f in findings if f.kind in ("serial", "unknown"))
    roles = [f.role for f in findings if f.kind in ("serial", "unknown")]
    blocking = deciding[:MAX_NAMED] if kind == "serial" else []
    return Verdict(
        kind,
        tuple(reasons),
        assumptions=tuple(f.text for f in deciding if f.kind == "conditional"),
        blockers=tuple(Blocker(f.text, f.position.line) for f in blocking if f.position),
        scratch=tuple(dict.fromkeys(f.scratch.name for f in findings if f.scratch)),
        unlikely=any(finding.unlikely for finding in findings),
        interchangeable=kind == "serial" and only_sums and bool(loop.children),
        rewrite=roles[0] if roles and all(roles) else None,
    )


def _as_far_as_known(finding: Finding, loop: LoopFacts) -> Finding:
    """A dependence that would have forbidden the vector code comes from rolling that up."""
    if finding.kind != "serial" or loop.factor == 1 or loop.recurs or finding.is_array_sum:
        return finding
    forbids = finding.distance is None or 0 < finding.distance < loop.factor
    # The fields of one record were taken for as many iterations.
    is_unseen = loop.from_lanes and not (loop.may_recur or loop.children)
    is_within = is_unseen and abs(finding.distance or 0) <= loop.factor
    return Finding("unknown", _TANGLED) if forbids or is_within else finding


def _control(loop: LoopFacts, fresh: Collection[str | None]) -> Iterator[Finding]:
    for inner in loop.nest():
        for cause in inner.not_understood:
            yield Finding("unknown", f"{cause} is not understood")
    for name in (name for name in loop.steppers if name not in fresh):
        yield Finding(
            "conditional", f"if `{name}`, which steps with the loop, is computed from its counter"
        )
    if not loop.counted:
        yield Finding("serial", "its number of iterations is not known when it starts")
    elif loop.exits_early:
        text = f"it can leave early{at(loop.exit_position)}; run to the end, with a reduction"
        yield Finding("serial", text, loop.exit_position)


def _private(loop: LoopFacts) -> Iterator[Finding]:
    """The variables from outside the loop that each iteration sets before it reads them."""
    line = loop.position.line if loop.position else 0
    own = [
        variable
        for variable in loop.assigned
        if variable.name and variable.local and not variable.read_first
        if variable.declared and variable.declared.line < line
    ]
    for clause, is_last in (("private", False), ("lastprivate", True)):
        names = sorted(f"`{v.name}`" for v in own if v.read_after == is_last)
        more = f" and {len(names) - MAX_NAMED} more" * (len(names) > MAX_NAMED)
        if names:
            yield Finding("parallel", f"{', '.join(names[:MAX_NAMED])}{more} must be {clause}")


def _scalar(scalar: Scalar, facts: Facts, is_number: bool) -> Finding:
    name = f"`{scalar.name.removeprefix('__result_')}`" if scalar.name else "a variable"
    if operator := scalar.operator or scalar.likely:
        kind = _REDUCTIONS.get(operator, f"`{operator}`")
        if scalar.operator:
            return Finding("parallel", f"{name} is a {kind} reduction")
        return Finding("conditional", f"if {name} is only a {kind} reduction, as it seems")
    if scalar.only_left:
        return Finding("parallel", f"{name} must be lastprivate")
    if scalar.only_passed:
        # Fortran passes everything by reference. In C that is how a random seed is kept.
        text = f"if no callee hands {name} on to the next iteration"
        return Finding("conditional", text, unlikely=is_number and not facts.fortran)
    if facts.optimised and scalar.only_reloaded:
        return Finding("conditional", "if a value kept between iterations is only the compiler's")
    text = f"{name} carries a value to the next iteration{at(scalar.position)}"
    remedy = f"; {_REWRITES[scalar.role]}" if scalar.role else ""
    return Finding("serial", text + remedy, scalar.position, role=scalar.role)


def _call(call: Callee) -> Finding | None:
    name = f"`{call.name}`" if " " not in call.name else call.name
    if call.effect in _HARMLESS_CALLS:
        return None
    if call.symbol and call.symbol.startswith("_gfortran_") and call.effect == "io":
        name = "a statement"
    does = _SERIAL_CALLS.get(call.effect) or {
        "recurse": "calls this function again",
        "append": "changes a container; size it first, and assign by index",
        "tree": "changes a container",
    }.get(call.token)
    if does:
        return Finding("serial", f"{name}{at(call.position)} {does}", call.position)
    if call.effect == "reads":
        return Finding("conditional", f"if {name} reads nothing that the loop writes")
    return Finding("conditional", f"if {name} changes nothing that another iteration uses")
