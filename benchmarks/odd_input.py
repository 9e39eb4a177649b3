"""Run many odd cases through every estimator, with numba's bounds checking on.

NUMBA_BOUNDSCHECK=1 python -m benchmarks.odd_input [n_cases] [first_seed]
"""

import faulthandler
import sys
import time
import traceback
from collections import Counter, defaultdict

from benchmarks._harness import show, start
from tests.odd_input.cases import Case, ValidCase, all_kinds, run_case

HANG_SECONDS = 120
KINDS = list(all_kinds().values())
VALID_EVERY = 10  # every tenth round has valid cases, which must succeed


def main(n_cases=10_000, first=0):
    start()
    outcomes, slowest = defaultdict(Counter), Counter()
    for seed in range(first, first + n_cases):
        turn, index = divmod(seed, len(KINDS))
        case = Case(seed) if turn % VALID_EVERY else ValidCase(seed)
        name, begin = KINDS[index].__name__, time.process_time()
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcomes[name][run_case(KINDS[index], case)] += 1
        except Exception as error:
            outcomes[name]["failed"] += 1
            print("".join(traceback.format_exception(error, limit=-2)), flush=True)
        if seed - first > 20 * len(KINDS):  # by then most kernels are compiled
            slowest[name] = max(slowest[name], time.process_time() - begin)
    faulthandler.cancel_dump_traceback_later()
    rows = [
        {"kind": name}
        | {outcome: counts[outcome] for outcome in ("finite", "refused", "failed")}
        | {"slowest s": slowest[name]}
        for name, counts in outcomes.items()
    ]
    show(f"{n_cases:,} cases", rows)
    return any(row["failed"] for row in rows)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
