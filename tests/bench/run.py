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
import shapes

TOP = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    processor_seconds: float = 0


def once(command: list[str], may_fail: bool = False, folder: Path | None = None) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if may_fail else None)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1) and not may_fail:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10), usage.ru_utime + usage.ru_stime)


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
        ("In one file", check(inputs.one_file(many, folder / "all" / "all.yaml")), 2),
        ("On 1,000 nodes", check(many, "--cluster", str(nodes)), 5),
        ("A deadlock in every tenth", check(inputs.services(folder / "stuck", 10_000, deadlocks=True)), 4),
        ("30 workloads on tight nodes", check(inputs.tight_nodes(folder / "tight" / "all.yaml")), 8),
        ("300 autoscalers under one quota", check(inputs.autoscalers(folder / "autoscalers" / "all.yaml")), 4),
        ("500 deadlocks in one List", check(inputs.deadlocks_in_a_list(folder / "list" / "all.yaml")), 4),
        ("One fix for 300 deadlocks", check(inputs.one_full_quota(folder / "fix" / "all.yaml"), "--diff", "--unsafe-fixes"), 4),
    ]
    sizes = [
        ("100,000 replicas", inputs.huge(folder / "huge" / "all.yaml")),
        ("An autoscaler from 1 to 10,000", inputs.scaled(folder / "hpa" / "all.yaml")),
    ]
    met = []
    if shutil.which("kubectl"):
        label = ["kubectl", "label", "--local", "-R", "-f", str(many), "x=y", "-o", "name"]
        met.append(time_row("10,000 services", "`kubectl label`", 1 / 14, in_turns(base, label, 5)))
    peak = once(base).mebibytes
    met.append(row("10,000 services", f"{peak:.0f} MiB", "200 MiB", peak / 200, 1))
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


def growth(binary: str, folder: Path) -> list[bool]:
    met = []
    for unit, shape, size in shapes.SHAPES:
        more, usual = ([binary, *shape(folder / f"{shape.__name__}-{count}", count)] for count in (10 * size, size))
        large, small = in_turns(more, usual, 3, may_fail=True)
        work = f"{10 * size:,} {unit}"
        met.append(time_row(work, f"{size:,}", 15, (large, small)))
        met.append(row(work, f"{large.mebibytes:.0f} MiB", f"{size:,}, {small.mebibytes:.0f} MiB", large.mebibytes / small.mebibytes, 15))

    source, manifests = ([binary, *arguments] for arguments in shapes.terraform(folder / "terraform", 100))
    return [*met, time_row("1,000 Terraform resources in 100 modules", "The same in YAML", 3, in_turns(source, manifests))]


def own_processor_seconds(command: list[str], folder: Path) -> tuple[float, Cost]:
    """Linux keeps a process's own time apart from its children's until it is reaped."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - start

    ticks = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]
    process.wait()
    own, children = (sum(map(int, pair)) / os.sysconf("SC_CLK_TCK") for pair in (ticks[:2], ticks[2:]))
    return own, Cost(seconds, 0, children)


def large_repository(binary: str, repository: Path, patch: str) -> list[bool]:
    """It works on a clone, in which the patch gets one more line."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(repository, Path(scratch, "clone"), symlinks=True))
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        check, hook = [binary, "check", "."], [binary, "check", "--from-head", "--changed", patch]

        own, cold = own_processor_seconds(check, folder)
        warm = sorted((once(check, folder=folder) for _ in range(3)), key=lambda cost: cost.seconds)[1]
        with (folder / patch).open("a") as file:
            file.write("\n# changed\n")
        hooked = sorted((once(hook, folder=folder) for _ in range(3)), key=lambda cost: cost.seconds)[1]

    renderers = cold.processor_seconds
    return [
        time_row("The large repository, warm", "Its cold run", 0.15, (warm, cold)),
        time_row("The hook there, for one patch", "Its cold run", 0.05, (hooked, cold)),
        row("Its own CPU time in that cold run", f"{own:.1f} s", f"The renderers', {renderers:.1f} s", own / renderers, 0.25),
    ]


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
    parser.add_argument("--binary", help="measure this build, and not a fresh one")
    parser.add_argument("--real", nargs="+", type=Path, default=[], help="folders of plain manifests from real repositories")
    parser.add_argument("--large", nargs=2, metavar=("REPOSITORY", "PATCH"), help="a git repository, and one overlay's patch in it")
    options = parser.parse_args()
    if not options.binary:
        subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=TOP, check=True)
    binary = options.binary or str(TOP / "target/release/rolllint")

    print("| Work | Measured | Against | Ratio | At most |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        met = run(binary, Path(folder)) + growth(binary, Path(folder))
    if options.real:
        met.append(against_kubectl(binary, options.real))
    if options.large:
        met += large_repository(binary, Path(options.large[0]), options.large[1])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
