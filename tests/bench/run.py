#!/usr/bin/env python3
"""Build rolllint, generate its inputs, and print each speed target as a ratio measured in this run."""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import inputs

TOP = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def once(command: list[str], may_fail: bool = False) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if may_fail else None)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1) and not may_fail:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def in_turns(first: list[str], second: list[str], rounds: int = 9, may_fail: bool = False) -> tuple[Cost, Cost]:
    """Alternates, so that a machine's drift reaches both alike. A first round warms the file cache, and is left out."""

    def typical(costs: tuple[Cost, ...]) -> Cost:
        return Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))

    firsts, seconds = zip(*[(once(first, may_fail), once(second, may_fail)) for _ in range(rounds + 1)][1:])
    return typical(firsts), typical(seconds)


def row(work: str, measured: str, against: str, ratio: float, most: float) -> bool:
    verdict = "met" if ratio <= most else "MISSED"
    print(f"| {work} | {measured} | {against} | {ratio:.3g} | {most:.4g}, {verdict} |", flush=True)
    return ratio <= most


def time_row(work: str, against: str, most: float, costs: tuple[Cost, Cost]) -> bool:
    own, other = (cost.seconds for cost in costs)
    return row(work, f"{own * 1000:,.1f} ms", f"{against}, {other * 1000:,.1f} ms", own / other, most)


def run(binary: str, folder: Path) -> list[bool]:
    def check(path: Path, *flags: str) -> list[str]:
        return [binary, "check", str(path), *flags]

    many = inputs.services(folder / "many", 10_000)
    base, few = check(many), check(inputs.services(folder / "few", 1000))
    nodes = inputs.nodes(folder / "nodes.yaml", 1000)
    variants = [
        ("In one namespace", check(inputs.services(folder / "namespace", 10_000, per_namespace=10_000)), 2),
        ("In one file", check(inputs.one_file(many, folder / "all.yaml")), 2),
        ("On 1,000 nodes", check(many, "--cluster", str(nodes)), 5),
        ("A deadlock in every tenth", check(inputs.services(folder / "stuck", 10_000, deadlocks=True)), 4),
        ("30 workloads on tight nodes", check(inputs.tight_nodes(folder / "tight.yaml")), 8),
        ("300 autoscalers under one quota", check(inputs.autoscalers(folder / "autoscalers.yaml")), 4),
        ("500 deadlocks in one List", check(inputs.deadlocks_in_a_list(folder / "list.yaml")), 4),
        ("One fix for 300 deadlocks", check(inputs.one_full_quota(folder / "fix.yaml"), "--diff", "--unsafe-fixes"), 4),
    ]
    sizes = [
        ("100,000 replicas", inputs.huge(folder / "huge.yaml")),
        ("An autoscaler from 1 to 10,000", inputs.scaled(folder / "hpa.yaml")),
    ]
    met = []
    if shutil.which("kubectl"):
        label = ["kubectl", "label", "--local", "-R", "-f", str(many), "x=y", "-o", "name"]
        met.append(time_row("10,000 services", "`kubectl label`", 0.125, in_turns(base, label, 5)))
    costs = in_turns(base, check(many, "--stop-after-reading"))
    met.append(time_row("10,000 services", "Its own reading", 1.5, costs))
    met.append(row("10,000 services", f"{costs[0].mebibytes:.0f} MiB", "200 MiB", costs[0].mebibytes / 200, 1))
    met += [time_row(work, "10,000 services", most, in_turns(command, base)) for work, command, most in variants]
    met += [time_row(work, "1,000 services", 1, in_turns(check(path), few)) for work, path in sizes]
    governed = [*few, "--cluster", str(inputs.policies(folder / "policies.yaml", 30))]
    met.append(time_row("1,000 services under 30 policies", "With none", 10, in_turns(governed, few)))
    peak = once([binary, "snapshot", str(inputs.cluster_dump(folder / "dump.json", 5000, 150))]).mebibytes
    met.append(row("A snapshot of 5,000 nodes and 150,000 pods", f"{peak:,.0f} MiB", "1,024 MiB", peak / 1024, 1))
    fewer, more = (str(inputs.cluster_dump(folder / f"{count}.json", count)) for count in (200, 2000))
    drains = [[binary, "drain", dump] for dump in (fewer, more)]
    met.append(time_row("A drain of 200 nodes and 6,000 pods", "`check`", 4, in_turns(drains[0], [binary, "check", fewer])))
    met.append(time_row("A drain of 2,000 nodes", "200 nodes", 15, in_turns(drains[1], drains[0], 3)))
    named = inputs.services(folder / "named", 3000)
    one_by_one = [binary, "check", *map(str, sorted(named.rglob("*.yaml")))]
    met.append(time_row("3,000 services, named one by one", "Their folder", 2, in_turns(one_by_one, check(named))))
    nothing = [shutil.which("true") or "true"]
    met.append(time_row("One small file", "`true`", 5, in_turns(check(many / "team0" / "service0.yaml"), nothing, 200)))
    costs = in_turns(check(inputs.services(folder / "most", 100_000)), base, 3)
    met.append(time_row("100,000 services", "10,000 services", 12, costs))
    large, small = (cost.mebibytes for cost in costs)
    met.append(row("100,000 services", f"{large:,.0f} MiB", f"10,000 services, {small:.0f} MiB", large / small, 12))
    if shutil.which("kustomize"):
        overlays = inputs.overlays(folder / "kustomize", 50)
        builds = ["sh", "-c", 'for one in "$0"/overlays/*; do kustomize build "$one"; done', str(overlays)]
        met.append(time_row("50 overlays", "Building them in turn", 0.7, in_turns(check(overlays, "--no-cache"), builds, 3)))
    if missing := [tool for tool in ("kubectl", "kustomize") if not shutil.which(tool)]:
        print(f"Left out, since they are not on PATH: {', '.join(missing)}")
    return met


def against_earlier(binary: str, earlier: str, work: str, path: Path) -> bool:
    """The headroom is asked for so that its rule runs too, and is small so that it finds little."""
    commands = [binary, "check", str(path), "--headroom", "1%"], [earlier, "check", str(path)]
    return time_row(work, "The earlier build", 1, in_turns(*commands, 15))


def against_kubectl(binary: str, folders: list[Path]) -> bool:
    """Either tool may refuse a file of somebody else's repository, so the exit codes are not judged."""
    own = other = 0.0
    for folder in folders:
        label = ["kubectl", "label", "--local", "-R", "-f", str(folder), "x=y", "-o", "name"]
        costs = in_turns([binary, "check", str(folder)], label, 5, may_fail=True)
        own, other = own + costs[0].seconds, other + costs[1].seconds
    return time_row(f"{len(folders)} real folders, each in turn", "`kubectl label`", 1 / 18, (Cost(own, 0), Cost(other, 0)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", help="measure this build, which needs the feature test-tools, and not a fresh one")
    parser.add_argument("--earlier", help="a build that this one must not be slower than")
    parser.add_argument("--real", nargs="+", type=Path, default=[],
                        help="folders of plain manifests from real repositories; the first is also timed by itself")
    options = parser.parse_args()
    if not options.binary:
        subprocess.run(["cargo", "build", "--quiet", "--release", "--features", "test-tools"], cwd=TOP, check=True)
    binary = options.binary or str(TOP / "target/release/rolllint")

    print("| Work | Measured | Against | Ratio | At most |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        met = run(binary, Path(folder))
        if options.earlier:
            met.append(against_earlier(binary, options.earlier, "10,000 services", Path(folder) / "many"))
    if options.real:
        met.append(against_kubectl(binary, options.real))
    if options.real and options.earlier:
        met.append(against_earlier(binary, options.earlier, options.real[0].name, options.real[0]))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
