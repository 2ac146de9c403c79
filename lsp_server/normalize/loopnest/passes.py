"""The passes over the statement tree, in order."""

from lsp_server.binary.program import Inline
from lsp_server.normalize.loopnest import (
    carried,
    choosing,
    components,
    copies,
    counters,
    dead_arrays,
    equalities,
    extents,
    extremes,
    forall,
    guesses,
    held_elements,
    intrinsics,
    loop_lines,
    masks,
    moves,
    nested_sums,
    peeled,
    prune,
    ranges,
    recurrences,
    recursion,
    reductions,
    reloads,
    repeats,
    repetitions,
    reroll,
    rotation,
    row_runs,
    runtime,
    short_vectors,
    sums,
    sweeps,
    tails,
    text,
    vector_runs,
)
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.epilogues import adopt_epilogues
from lsp_server.normalize.loopnest.outline import outline
from lsp_server.normalize.loopnest.statements import Statement, duplicate, loops_in


def undo_optimiser(
    body: list[Statement], context: Context
) -> tuple[list[tuple[Inline, list[Statement]]], list[Statement] | None]:
    """Keeps every dependence. Returns the inlined kernels that it took out.

    If there may be a peeled loop, it also returns a copy that still has the tests of that loop.
    """
    runtime.remove_runtime(body, context)
    if context.optimised and not context.function.inlined_into:
        masks.drop_idle_lanes(body, context)
        counters.settle_paths(body, context)
        rotation.rotate_back(body, context)
        carried.restore_loads(body, context)
    if context.optimised:
        loop_lines.correct_sites(body, context)
        prune.remove_shortcuts(body, context)
        equalities.restore_subscripts(body, context)
    carried.forward_locals(body, context)
    kernels = outline(body, context)
    runtime.expand_block_moves(body, context)
    spared: set[Statement] = set()
    if context.optimised:
        spared = peeled.peeled_accesses(body, context) | sweeps.swept_accesses(body, context)
        spared |= repetitions.repeated_accesses(body, context)
    runtime.remove_temporaries(body, context, spared)
    if context.optimised:
        recurrences.note_recurrences(body, context)
        adopt_epilogues(body, context)
    reroll.reroll(body, context)
    if context.optimised:
        copies.merge_copies(body, context)
        recurrences.note_split_off(body, context)
        prune.remove_copied_exits(body, context)
        extremes.drop_shadows(body, context, exact=True)
    equalities.fix_strides(body, context)
    has_runs = spared or (context.optimised and row_runs.has_row_runs(body, context))
    unpruned = duplicate(body) if has_runs else None
    _prune(body, context)
    return kernels, unpruned


def simplify(body: list[Statement], unpruned: list[Statement] | None, context: Context) -> bool:
    """Goes on to the form that every build can reach. Returns whether that is another."""
    compiled = {loop.index for loop in loops_in(unpruned or body)}
    rolled = unpruned is not None and (
        peeled.roll_peeled(unpruned, context)
        | row_runs.roll_row_runs(unpruned, context)
        | vector_runs.roll_vector_runs(unpruned, context)
        | repetitions.roll_repetitions(unpruned, context)
    )
    if unpruned and rolled:
        peeled.restore_calls(unpruned, compiled, context)
        body[:] = unpruned
        copies.merge_copies(body, context)
        _prune(body, context)
    changes = [
        rolled,
        short := context.optimised and short_vectors.roll_short_vectors(body, context),
        short and peeled.restore_calls(body, compiled, context),
        not context.optimised and dead_arrays.remove_dead_arrays(body, context),
        repeats.drop_repeats(body, context),
        not context.optimised and carried.restore_loads(body, context),
        context.optimised and reloads.restore_reloads(body, context),
        ranges.decide_tests(body, context),
        tails.join_tails(body, context),
        not context.optimised and choosing.settle_choices(body, context),
        guesses.assume_wide(body, context),
        guesses.assume_steady(body, context),
        guesses.assume_indexed(body, context),
        choosing.restore_choices(body, context),
        equalities.assume_equal(body, context),
        counters.assume_counters(body, context),
        counters.assume_counted(body, context),
        context.values.fortran and guesses.drop_counters(body, context),
        recursion.restore_recursion(body, context),
        context.values.fortran and components.fold_components(body, context),
        context.values.fortran and text.fold_strings(body, context),
        context.optimised and text.fold_streams(body, context),
        context.values.fortran and intrinsics.fold_products(body, context),
        context.values.fortran and intrinsics.fold_intrinsics(body, context),
        context.values.fortran and intrinsics.expand_locations(body, context),
        context.optimised and extents.rejoin_nests(body, context),
        extents.join_retries(body, context),
        context.values.fortran and extents.fuse_statements(body, context),
        context.values.fortran and not context.optimised and forall.order_by_stride(body, context),
        context.values.fortran and repeats.share_reductions(body, context),
        reroll.drop_remainders(body, context),
        prune.remove_fixed_exits(body),
        prune.remove_idle_stores(body),
        prune.remove_dead_work(body, context),
        moves.separate_moves(body, context),
        context.optimised and held_elements.demote_elements(body, context),
        promoted := carried.promote_sums(body, context),
        promoted and guesses.assume_indexed(body, context),
        reductions.mark_steppers(body, context),
        context.optimised and extremes.drop_shadows(body, context),
        extremes.mark_extremes(body, context),
        sums.mark_sums(body, context),
        extremes.lift_extremes(body),
        context.optimised and nested_sums.lift_sums(body, context),
    ]
    if any(changes):
        carried.forward_stores(body, context)
    return any(changes)


def _prune(body: list[Statement], context: Context) -> None:
    if context.optimised:
        runtime.remove_temporaries(body, context, set())
    prune.remove_guards(body, context)
    carried.promote_stores(body, context)
    prune.remove_unused(body, context)
    if context.optimised:
        prune.remove_idle_loops(body)
