"""Gives the parsers seeded inputs, and lists each error, broken invariant, hang, and time that grows too fast.

    python evals/scripts/fuzz_parsers.py --seed 0 --count 1000 [TARGET ...]

Each target gets the seeds from --seed on. A third of the inputs are stretched by --size characters. To reproduce a
fault, give its target and seed, with the same --size and Python. This saves the input, and ends in the traceback, or
in a profile if there is none:

    python evals/scripts/fuzz_parsers.py pdf --seed 417 --reproduce input.pdf

It uses one core, needs Linux, and ends with status 1 if it found a fault.
"""

import argparse
import cProfile
from collections import Counter, defaultdict
from pathlib import Path

from footnoted_evals.benchmarks.fuzzing.targets import TARGETS, make_case
from footnoted_evals.benchmarks.fuzzing.trials import trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default, all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000, help="inputs for each target")
    parser.add_argument("--size", type=int, default=50_000)
    parser.add_argument("--seconds", type=float, default=10, help="processor time for one input")
    parser.add_argument("--reproduce", type=Path, metavar="FILE")
    options = parser.parse_args()
    if not set(options.targets) <= TARGETS.keys() or (options.reproduce and len(options.targets) != 1):
        parser.error(f"Choose among {', '.join(TARGETS)}. --reproduce takes one of them.")
    if options.reproduce:
        case = make_case(options.targets[0], options.seed, options.size)
        options.reproduce.write_bytes(case.data)
        with cProfile.Profile() as profile:
            case.run()
        profile.print_stats("cumulative")
        return
    seeds = range(options.seed, options.seed + options.count)
    faults = sum(_fuzz(target, seeds, options.size, options.seconds) for target in options.targets or TARGETS)
    raise SystemExit(bool(faults))


def _fuzz(target: str, seeds: range, size: int, seconds: float) -> int:
    kinds, slowest, faults = Counter[str](), (0.0, seeds.start), defaultdict(list)
    for seed, outcome in trials(target, seeds, size, seconds):
        kinds[outcome.kind] += 1
        slowest = max(slowest, (outcome.seconds, seed))
        if outcome.is_fault:
            faults[outcome.kind, outcome.place].append(seed)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    print(f"{target}: {counts}; slowest {slowest[0]:.1f} s, with seed {slowest[1]}")
    for (kind, place), its_seeds in sorted(faults.items()):
        print(f"  {kind} in {place}: {len(its_seeds)}, with seeds {its_seeds[:3]}")
    print(end="", flush=True)
    return len(faults)


if __name__ == "__main__":
    main()
