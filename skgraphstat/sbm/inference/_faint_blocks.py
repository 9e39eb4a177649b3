"""Choose the number of blocks by belief propagation, where ICL finds too few."""

import math
from collections.abc import Iterator

from ..._runtime import progress
from ..likelihoods._graph import SBMGraph
from ..search._icl_search import ICLSearch
from ..search._partition import LABEL, Partition
from ._belief_propagation import TiedPairs, belief_propagation
from ._criteria import CriteriaTable, SBMSettings
from ._memberships import MembershipFit, labels_in_use

# ICL is trusted if it beats one block by this many times the entropy of its labels.
# A larger factor finds more weak blocks, but runs belief propagation on more graphs.
CLEAR_LEAD = 3
# A sweep with K blocks costs K^2 for each edge, and a run takes about USUAL_SWEEPS. The
# large budget is enough for twenty faint blocks. The small one is for graphs in which
# ICL's lead exceeds that entropy, so that little is left to find.
USUAL_SWEEPS, LARGE_BUDGET, SMALL_BUDGET = 50, 200_000, 5000
# Degrees count as overdispersed at this many standard errors. A lower threshold finds
# smaller differences in degree, but wastes more runs on graphs without blocks.
DISPERSION_Z = 3
# Short cycles add eigenvalues that are not blocks, so the first number tried is capped
# at this, or at twice ICL's choice. With a lower cap, many real blocks take more steps.
MAX_FIRST_GUESS = 16
# Beyond this many blocks, a second kind of split is tried as a start, without which
# some weak blocks stay merged. With fewer blocks it only costs time.
FEW_BLOCKS = 4
# The limit on matrix entries times blocks, at which the messages take 4 GB.
MAX_MESSAGES = 2**29


def belief_budget(search: ICLSearch, fit: MembershipFit) -> float:
    """Return the work for each edge that belief propagation is worth, which may be 0.

    ICL penalises the entropy of the memberships. If it beats one block by little more
    than that, it merges real blocks, and the mean field is overconfident. An entropy
    that is smaller than the penalty for one more block cannot have hidden a block.
    """
    network, n_blocks = search.network, fit.n_blocks
    lead = search.best().score - search.trivial.score
    entropy = fit.log_likelihood - fit.tally.fit(network, fit.law)[0]
    next_block = network.penalty((n_blocks + 1,)) - network.penalty((n_blocks,))
    if lead > 0 and (entropy <= next_block or lead >= CLEAR_LEAD * entropy):
        return 0.0
    return LARGE_BUDGET if lead <= max(entropy, 0) else SMALL_BUDGET


def select_by_belief(
    search: ICLSearch, table: CriteriaTable, settings: SBMSettings, budget: float
) -> MembershipFit | None:
    """Return the fit by belief propagation with the best BIC, if it beats ICL's.

    It first looks for any number of blocks that improves the BIC, and from there adds
    or removes one block at a time while the BIC rises. It never goes below ICL's
    number, and starts no run that is likely to exceed what is left of the `budget`.
    """
    network, allowed = search.network, settings.limits.numbers
    by_degree = _split_by_degree(network)
    counts = [embedding.n_informative for embedding in search.embeddings]
    likely = max(*counts, 1 if by_degree is None else 2)
    by_icl = max(search.trivial, search.best(), key=lambda found: found.score)
    if likely == by_icl.n_blocks == 1:
        return None
    pairs = TiedPairs.from_network(network)
    fewest = max(2, allowed[0], by_icl.n_blocks)
    most = min(allowed[-1], MAX_MESSAGES // max(len(pairs.indices), network.n_nodes))
    most = min(most, math.isqrt(int(budget / USUAL_SWEEPS)))
    if most < fewest:
        return None
    known = [start for start in (by_icl, by_degree) if start is not None]
    best: MembershipFit | None = None
    best_bic = search.trivial.score
    if by_icl.n_blocks > 1:
        best_bic = table.rows[by_icl.n_blocks]["bic"]

    def improves(n_blocks: int) -> bool:
        nonlocal best, best_bic, budget
        target, fit = best_bic + network.penalty((n_blocks,)), None
        for start in _belief_starts(search, n_blocks, best, known):
            if budget < USUAL_SWEEPS * n_blocks**2:
                break
            if start.n_blocks != n_blocks:
                continue
            run = belief_propagation(start, pairs, settings.stopping, target)
            budget -= len(run.history) * n_blocks**2
            if fit is None or run.log_likelihood > fit.log_likelihood:
                fit = run
            if best is not None and fit.log_likelihood > target:
                break  # After the first success, one start that improves is enough.
        if fit is None or table.add(fit)["bic"] <= best_bic:
            return False
        best, best_bic = fit, table.rows[n_blocks]["bic"]
        return True

    likely = min(likely, max(MAX_FIRST_GUESS, 2 * by_icl.n_blocks), most)
    numbers, untried = _first_guesses(likely, fewest), set(range(fewest, most + 1))
    while any(map(improves, progress(numbers, settings.verbose, "Belief propagation"))):
        assert best is not None
        untried.discard(best.n_blocks)
        numbers = [n for n in (best.n_blocks + 1, best.n_blocks - 1) if n in untried]
    return best


def _first_guesses(likely: int, fewest: int) -> list[int]:
    """List the numbers of blocks to try first, given the spectrum's count `likely`.

    That count is often one too high, so the list starts one below it. Later guesses
    fall by a third each.
    """
    guesses, fewer = [likely - 1, likely], likely - 1
    while fewer > fewest:
        fewer = 2 * fewer // 3
        guesses.append(fewer)
    return list(dict.fromkeys(max(guess, fewest) for guess in guesses))


def _belief_starts(
    search: ICLSearch,
    n_blocks: int,
    best: MembershipFit | None,
    known: list[Partition],
) -> Iterator[Partition]:
    """Yield starts, the most promising first. Some have another number of blocks."""
    yield from known
    if best is not None and abs(best.n_blocks - n_blocks) == 1:
        near = Partition(search.network, labels_in_use(best.memberships))
        if near.n_blocks > n_blocks:
            yield near.merged_best()
        else:
            yield search.halve_largest(near)
            if n_blocks > FEW_BLOCKS:
                yield search.split_largest(near)
    yield from search.spectral_starts(n_blocks)


def _split_by_degree(network: SBMGraph) -> Partition | None:
    """Split at the mean degree, if the degrees are overdispersed for a single block.

    Blocks that differ only in degree have no outlying eigenvalue, so the spectral start
    misses them.
    """
    if network.degree_corrected or network.n_entries == 0:
        return None
    degrees = network.degrees
    dispersion = degrees.var(axis=1) / degrees.mean(axis=1)
    if (dispersion.max() - 1) * math.sqrt(network.n_nodes / 2) < DISPERSION_Z:
        return None
    varied = degrees[dispersion.argmax()]
    return Partition(network, (varied > varied.mean()).astype(LABEL))
