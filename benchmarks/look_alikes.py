"""Fresh draws of each kind of look-alike, at the defaults. A draw passes if all is right."""

import argparse

import numpy as np

from testbed.look_alikes import KINDS, outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--draws", type=int, default=60)
    args = parser.parse_args()
    print("| Kind | Passed | Found | Missed | False |\n|---|---|---|---|---|")
    for kind in KINDS:
        seeds = range(args.seed, args.seed + args.draws)
        counts = np.array([outcome(kind(np.random.default_rng(seed))) for seed in seeds])
        found, missed, false = counts.sum(axis=0)
        passed = np.mean(counts[:, 1:].sum(axis=1) == 0)
        print(f"| {kind.__name__} | {passed:.0%} | {found} | {missed} | {false} |", flush=True)


if __name__ == "__main__":
    main()
