"""Choose among faint blocks."""

import math
from collections.abc import Iterator

from ..._runtime import (
    progress,
)
from ..likelihoods._graph import SBMGraph
from ..search._embedding import BetheEmbedding
from ..search._local_search import PartitionSearch
from ..search._partition import LABEL, Partition
from ._belief_propagation import TiedPairs, belief_propagation
from ._criteria import CriteriaTable, SBMSettings
from ._memberships import MembershipFit, labels_in_use

# Up to this many matrix entries the spectrum is too noisy to rule faint blocks out.
SMALL_GRAPH = 20_000
# ICL is trusted if it leads one block by this many times the entropy of its labels.
CLEAR_LEAD = 3
# Up to this many blocks, the spectrum's start makes a second cut needless.
FEW_BLOCKS = 4
MAX_FIRST_GUESS = 16
MAX_MESSAGES = 2**29


def too_faint_for_icl(search: PartitionSearch, fit: MembershipFit) -> bool:
    """Tell if ICL found no blocks, or hardly more than it charges for doubtful labels.

    It then lumps blocks together, and the mean field is overconfident. Doubt that
    costs less than one more block cannot have hidden one.
    """
    network, n_blocks = search.network, fit.n_blocks
    lead = search.best().icl - search.found[1].icl
    entropy = fit.log_likelihood - fit.tally.log_likelihood(network)
    next_block = network.penalty(n_blocks + 1) - network.penalty(n_blocks)
    return lead <= 0 or (entropy > next_block and lead < CLEAR_LEAD * entropy)


def select_by_belief(
    search: PartitionSearch,
    embeddings: list[BetheEmbedding],
    table: CriteriaTable,
    settings: SBMSettings,
) -> MembershipFit | None:
    """Return the fit by belief propagation with the best BIC, if it beats ICL's.

    It looks for a first number that pays, and from there steps up or down while
    BIC rises. It never goes below ICL's number.
    """
    network, allowed = search.network, settings.allowed
    if len(network.indices) == 0:
        return None
    by_degree = _split_by_degree(network)
    counts = [embedding.n_informative for embedding in embeddings]
    likely = max(*counts, 1 if by_degree is None else 2)
    by_icl = max(search.found[1], search.best(), key=lambda found: found.icl)
    if likely == by_icl.n_blocks == 1 and len(network.indices) > SMALL_GRAPH:
        return None
    pairs = TiedPairs.from_network(network)
    fewest = max(2, allowed[0], by_icl.n_blocks)
    most = min(allowed[-1], MAX_MESSAGES // max(len(pairs.indices), network.n_nodes))
    if most < fewest:
        return None
    known = [start for start in (by_icl, by_degree) if start is not None]
    best: MembershipFit | None = None
    best_bic = search.found[1].icl
    if by_icl.n_blocks > 1:
        best_bic = table.rows[by_icl.n_blocks]["bic"]

    def pays(n_blocks: int) -> bool:
        nonlocal best, best_bic
        target, fit = best_bic + network.penalty(n_blocks), None
        for start in _belief_starts(search, embeddings, n_blocks, best, known):
            if start.n_blocks != n_blocks:
                continue
            run = belief_propagation(start, pairs, settings.stopping, target)
            if fit is None or run.log_likelihood > fit.log_likelihood:
                fit = run
            if best is not None and fit.log_likelihood > target:
                break  # a step from the best fit needs only one start that pays
        if fit is None or table.add(fit)["bic"] <= best_bic:
            return False
        best, best_bic = fit, table.rows[n_blocks]["bic"]
        return True

    # Short cycles make the spectrum count dozens of blocks that are not there.
    likely = min(likely, max(MAX_FIRST_GUESS, 2 * by_icl.n_blocks), most)
    numbers, untried = _first_guesses(likely, fewest), set(range(fewest, most + 1))
    while any(map(pays, progress(numbers, settings.verbose, "Belief propagation"))):
        assert best is not None
        untried.discard(best.n_blocks)
        numbers = [n for n in (best.n_blocks + 1, best.n_blocks - 1) if n in untried]
    return best


def _first_guesses(likely: int, fewest: int) -> list[int]:
    """Start one below the spectrum's count, often one too high; then fall by thirds."""
    guesses, fewer = [likely - 1, likely], likely - 1
    while fewer > fewest:
        fewer = 2 * fewer // 3
        guesses.append(fewer)
    return list(dict.fromkeys(max(guess, fewest) for guess in guesses))


def _belief_starts(
    search: PartitionSearch,
    embeddings: list[BetheEmbedding],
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
    yield from search.spectral_starts(embeddings, n_blocks)


def _split_by_degree(network: SBMGraph) -> Partition | None:
    """Cut at the mean degree, if degrees vary more than one plain block explains.

    Blocks that differ in degree alone leave no trace among the eigenvalues.
    """
    if network.degree_corrected:
        return None
    degrees = network.degrees()
    dispersion = degrees.var(axis=1) / degrees.mean(axis=1)
    if (dispersion.max() - 1) * math.sqrt(network.n_nodes / 2) < 3:
        return None
    varied = degrees[dispersion.argmax()]
    return Partition(network, (varied > varied.mean()).astype(LABEL))
