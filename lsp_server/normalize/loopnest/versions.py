"""Finds what only one version of a loop does.

The optimiser takes a test that cannot change out of a loop, and makes a version for each side.
"""

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import Loop, Read, Site, Store, each, operands
from lsp_server.normalize.loopnest.totals import UNSURE

_COMPUTED = FLOAT_OPERATIONS | {"argument", "index", "sum"}


def other_reads(copy: Loop, twin: Loop, indices: dict[Node, Node], context: Context) -> list[Read]:
    """Those of other arrays, or with other strides. `indices` has the twin's, by the copy's."""
    accesses = [s for s in _accesses(twin) if not (isinstance(s, Read) and s.borrowed)]
    steps = {(context.base(s.address), _step(s, twin, context)) for s in accesses}
    own = _accesses(copy, into_loops=False)
    # Otherwise one of them may still do several iterations at once.
    shared = {(context.base(s.address), _step(s, copy, context)) for s in own} & steps
    in_step = any(step is not context.values.zero for _, step in shared)
    is_scalar = copy.lanes <= 2 and twin.lanes <= 2 and copy.factor == twin.factor == 1
    arrays = {base for base, _ in steps}
    moving = {base for base, step in steps if step is not context.values.zero}
    is_sure = not any(base.root.op in UNSURE for base in arrays)
    origins = {context.origin(s.site) for s in accesses if not context.values.fortran}
    lines = {context.line(s.site) for s in accesses}
    passed = {
        context.base(s.address)
        for s in _accesses(copy)
        if isinstance(s, Store) or s.address.loops & ~copy.mask
    }
    foreign, found = sum(index.loops for index in indices), []
    for read in (s for s in own if isinstance(s, Read) and s.address.loops):
        address = context.values.substitute(read.address, dict(indices))
        base, step = context.base(address), _step(read, copy, context)
        if address.loops & foreign or base in passed:
            continue
        if (base, step) in steps:
            if is_scalar and _is_other_field(address, accesses, step):
                found.append(Read(read.site, address, read.size, borrowed=True))
            continue
        if read.address.loops & copy.bit and not (in_step or is_scalar):
            continue
        is_apart = read.address.loops & copy.bit and copy.trips and copy.trips is twin.trips
        shared_arrays = moving if is_apart else arrays
        if base in shared_arrays:  # a version for a stride of 1 has a shorter one
            is_new = (
                in_step
                and copy.counted
                and bool(step.terms or not copy.lanes)
                and abs(step.constant or 1 << 62) > read.size
            )
            is_new &= step is not context.values.zero and not step.loops & copy.bit
        else:
            is_new = (is_sure and base.root.op not in UNSURE) or context.line(
                read.site
            ) not in lines
            is_new &= context.origin(read.site) not in origins
        found += [Read(read.site, address, read.size, borrowed=True)] * is_new
    return found


def _is_other_field(address: Node, accesses: list[Store | Read], step: Node) -> bool:
    gaps = [
        s.address.constant - address.constant for s in accesses if s.address.terms == address.terms
    ]
    return bool(gaps) and not step.terms and all(0 < abs(gap) < abs(step.constant) for gap in gaps)


def note_rivals(copy: Loop, twin: Loop, context: Context) -> None:
    """Marks the stores into an array whose elements the other version computes."""
    bodies = (each(loop.body, into_loops=False) for loop in (copy, twin))
    stores = [[s for s in own if isinstance(s, Store) and s.address.loops] for own in bodies]
    for own, others in (stores, stores[::-1]):
        shared = {(context.base(s.address), s.value.op) for s in others}
        computed = {base for base, op in shared if op in _COMPUTED}
        for store in own:
            base = context.base(store.address)
            store.has_rival |= base in computed and (base, store.value.op) not in shared


def _accesses(loop: Loop, *, into_loops: bool = True) -> list[Store | Read]:
    """A loop that was rolled up has no reads on record."""
    own = each(loop.body, into_loops=into_loops)
    found = [s for s in own if isinstance(s, Store | Read)]
    known = {access.address for access in found}
    parts = walk((x for s in (loop, *own) for x in operands(s)), lambda node: bool(node.loops))
    loads = [x for x in parts if x.op == "load" and x.loops and x.args[0] not in known]
    size = loop.lane_bytes or 8
    return found + [Read(Site(x.address), x.args[0], min(x.data, size)) for x in loads]


def _step(access: Store | Read, loop: Loop, context: Context) -> Node:
    return context.values.split(access.address, loop.index)[0]
