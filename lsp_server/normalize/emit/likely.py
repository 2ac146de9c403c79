"""Notes, in the facts of the compiled loops, the reductions that only the simplified ones show."""

from dataclasses import replace

from lsp_server.normalize.facts import Facts, LoopFacts


def with_likely_reductions(compiled: Facts, simplified: Facts) -> Facts:
    """A loop around vector code hands its total through lanes and epilogues that are dropped."""
    twins = {loop.id: loop for loop in simplified.all_loops()}
    return replace(compiled, loops=tuple(_noted(loop, twins) for loop in compiled.loops))


def _noted(loop: LoopFacts, twins: dict[int, LoopFacts]) -> LoopFacts:
    if not loop.children:
        return loop
    # A callee may read a total unseen.
    calls = any(call.effect != "math" for inner in loop.nest() for call in inner.calls)
    shown = twins[loop.id].scalars if loop.id in twins and not calls else ()
    operators = {scalar.symbol: scalar.operator for scalar in shown}
    scalars = (replace(s, likely=operators.get(s.symbol)) for s in loop.scalars)
    children = (_noted(child, twins) for child in loop.children)
    return replace(loop, scalars=tuple(scalars), children=tuple(children))
