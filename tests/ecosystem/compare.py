#!/usr/bin/env python3
"""Runs two builds on public repositories, and prints what changed. It exits 1 if the new one breaks a row of the table."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path

from clones import Row, Run, check, checkout, rows_of


def statements(run: Run) -> Counter[str]:
    """Gives a line for each thing that the run tells a team."""
    lines = Counter([f"exit {run.exit}"])
    for error in run.all("errors"):
        lines[f"input error {error['file']}: {error['message'].splitlines()[0]}"] += 1
    for finding in run.errors_and_warnings():
        lines[f"{finding['severity']} {finding['rule']} {finding['file']}:{finding['line']}: {finding['title']}"] += 1
    lines.update(f"rollout {rollout['verdict']}" for rollout in run.all("rollouts"))
    lines.update(f"gap {gap['kind']}" for gap in run.all("gaps"))
    return lines


def faults(row: Row, run: Run) -> list[str]:
    found = []
    if str(run.exit) not in row["exit"].split(","):
        found.append(f"the exit code is {run.exit}, and should be {row['exit']}")
    if row["covers"] == "plays" and not run.all("rollouts"):
        found.append("nothing is played")
    if row["covers"] == "names" and not run.all("rollouts") and not run.all("gaps"):
        found.append("nothing is played, and no gap is named")

    reported = {finding["rule"] for finding in run.errors_and_warnings()}
    found.extend(f"{rule} is lost" for rule in row["keeps"].split() if rule not in reported)
    return found


def print_changes(old: Run, new: Run) -> None:
    before, after = statements(old), statements(new)
    for sign, lines in (("-", before - after), ("+", after - before)):
        for line, count in sorted(lines.items()):
            print(f"  {sign} {line}" + (f" ({count} times)" if count > 1 else ""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the earlier build")
    parser.add_argument("new", type=Path, help="the build to judge")
    parser.add_argument("clones", type=Path, help="a folder of clones, each named OWNER+NAME")
    parser.add_argument("--table", type=Path, default=Path(__file__).with_name("repositories.tsv"))
    parser.add_argument("--only", default="", help="a pattern for the repositories to run")
    options = parser.parse_args()

    rows = rows_of(options.table, options.only)
    right = 0
    for row in rows:
        print(row["repository"], flush=True)
        with checkout(options.clones, row["repository"], row["commit"]) as tree:
            if tree is None:
                print("  ! it is not cloned")
                continue
            old, new = check(options.old, tree), check(options.new, tree)

        print_changes(old, new)
        found = faults(row, new)
        for fault in found:
            print(f"  ! {fault}")
        right += not found

    print(f"{right} of {len(rows)} first runs are right.")
    return 0 if right == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
