#!/usr/bin/env python3
"""Runs a build at the commit before each real fix of a stuck deploy and at the fix, and prints the findings that the fix took away."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path

from clones import Row, Run, check, checkout, rows_of


def complaints(run: Run) -> Counter[str]:
    """Leaves out line numbers, since the fix moves those of findings that stay."""
    lines: Counter[str] = Counter()
    for error in run.all("errors"):
        lines[f"input error {error['file']}: {error['message'].splitlines()[0]}"] += 1
    for finding in run.errors_and_warnings():
        lines[f"{finding['severity']} {finding['rule']}: {finding['title']}"] += 1
    return lines


def replay(binary: Path, clones: Path, row: Row) -> Counter[str] | None:
    """Gives None if the clone or one of the commits is not there."""
    seen = []
    for revision in (row["commit"] + "^", row["commit"]):
        with checkout(clones, row["repository"], revision) as tree:
            if tree is None:
                return None
            seen.append(complaints(check(binary, tree)))
    return seen[0] - seen[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, help="a folder of clones, each named OWNER+NAME")
    parser.add_argument("--table", type=Path, default=Path(__file__).with_name("fixes.tsv"))
    parser.add_argument("--only", default="", help="a pattern for the repositories to run")
    options = parser.parse_args()

    caught: Counter[str] = Counter()
    replayed: Counter[str] = Counter()
    lost = 0
    for row in rows_of(options.table, options.only):
        gone = replay(options.binary, options.clones, row)
        print(f"{row['repository']} {row['commit'][:9]}: {row['fault']}", flush=True)
        if gone is None:
            print("  not cloned")
            continue
        for line in sorted(gone):
            print(f"  - {line}")

        # A commit can take away a finding that is not about its fault, so the table says which one counts.
        is_caught = bool(row["goes"]) and any(row["goes"] in line for line in gone)
        if row["goes"] and not is_caught:
            print(f"  WRONG: {row['goes']} does not go")
            lost += 1
        replayed[row["facts"]] += 1
        caught[row["facts"]] += is_caught

    for facts, count in sorted(replayed.items()):
        print(f"facts {facts}: {caught[facts]} of {count} caught")
    return 1 if lost else 0


if __name__ == "__main__":
    sys.exit(main())
