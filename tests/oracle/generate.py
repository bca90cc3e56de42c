#!/usr/bin/env python3
"""Write seeded random scenarios for record.py to play."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from random import Random

import build
import corners
import crowding
import families
from sizes import Scenario, near_the_edge

FAMILIES: dict[str, Callable[[Random], Scenario]] = {
    "edge": near_the_edge,
    "spread": families.spread,
    "filters": families.filters,
    "neighbours": families.neighbours,
    "scopes": families.scopes,
    "bounds": families.bounds,
    "security": families.security,
    "objects": families.objects,
    "stateful": families.stateful,
    "together": families.together,
    "budgets": families.shared_budgets,
    **corners.FAMILIES,
    **crowding.FAMILIES,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--family", choices=FAMILIES, action="append", help="default: each in turn")
    options = parser.parse_args()
    random, names = Random(options.seed), options.family or list(FAMILIES)
    for number in range(options.count):
        name = names[number % len(names)]
        build.write(options.folder / f"{name}-{options.seed}-{number:03}", *FAMILIES[name](random))


if __name__ == "__main__":
    main()
