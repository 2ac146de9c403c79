"""Removes the paths that a compiler adds for cases that the source does not spell out."""

from lsp_server.binary.image import Image
from lsp_server.normalize.flow.blocks import RawBlock
from lsp_server.normalize.library import Known, known_callee
from lsp_server.normalize.lift.instruction import EQUAL, FLAGS, GREATER, LESS

Blocks = dict[int, RawBlock]

_MAX_REPEATED = 3  # both operands are loaded, and compared


def without_checks(blocks: Blocks, entry: int, image: Image) -> Blocks:
    known = {
        start: found
        for start, block in blocks.items()
        if block.callee and (found := known_callee(image.callee(block.callee) or ""))
    }
    doomed = _doomed(blocks, known)
    if entry in doomed:
        doomed = set()
    for block in blocks.values():
        block.successors = [start for start in block.successors if start not in doomed]
        if block.ending == "branch" and len(block.successors) == 2:
            block.successors = _without_slow_path(block, blocks, known)
        if block.ending == "branch" and len(block.successors) == 1:
            block.ending = "next"
    reached = [entry]
    kept = {entry: blocks[entry]}
    for start in reached:
        for successor in blocks[start].successors:
            if successor not in kept:
                kept[successor] = blocks[successor]
                reached.append(successor)
    return kept


def _doomed(blocks: Blocks, known: dict[int, Known]) -> set[int]:
    """The blocks that can only end in a failed bounds, stack or assertion check."""
    doomed = {start for start, callee in known.items() if callee.effect == "check"}
    more = doomed
    while more:
        more = {
            start
            for start, block in blocks.items()
            if start not in doomed and block.successors and doomed.issuperset(block.successors)
        }
        doomed |= more
    return doomed


def _without_slow_path(block: RawBlock, blocks: Blocks, known: dict[int, Known]) -> list[int]:
    """A square root calls libm to set errno, and a complex product to sort out a NaN."""
    taken, other = block.successors
    tests_nan = "unordered" in str(block.code[-1][1].condition)
    for slow, fast in ((taken, other), (other, taken)):
        token = known[slow].token if slow in known else None
        if token == "complex" and tests_nan:
            return [fast]
        if token == "sqrt" and any(
            "SQRT" in i.mnemonic.upper() for _, i in block.code + blocks[fast].code
        ):
            return [fast]
    second = blocks[other]
    if tests_nan and taken in second.successors and _completes_equality(second, block):
        return [other]
    return block.successors


def _completes_equality(second: RawBlock, first: RawBlock) -> bool:
    """Whether it is the other half of a floating-point `==`. Unoptimised code compares again."""
    if second.ending != "branch":
        return False
    code = [instruction for _, instruction in second.code[:-1]]
    if not any(FLAGS in instruction.sets for instruction in code):
        return not code[1:]
    # A constant is read at another distance from each instruction.
    earlier = [instruction for _, instruction in first.code[:-1]]
    kinds = {(instruction.mnemonic, instruction.sets) for instruction in earlier}
    is_repeat = all((x.mnemonic, x.sets) in kinds and not x.stores for x in code)
    condition = second.code[-1][1].condition or ()
    is_equality = condition[:2] in (("flag", EQUAL), ("flag", LESS | GREATER))
    same = [x.reads for x in earlier if FLAGS in x.sets][-1:] == [code[-1].reads]
    return is_repeat and is_equality and same and len(code) <= _MAX_REPEATED
