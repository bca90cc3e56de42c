#!/usr/bin/env python3
"""Write random node-upgrade scenarios, most of them with little spare room."""

from __future__ import annotations

import argparse
import math
import random
from pathlib import Path

from build import HOSTNAME, ZONE, Object, apart, budget, container, daemon_set, deployment, node, quota, stateful_set, write
from crowding import beside, with_zonal_claim, zonal_class
from trial import ZONE_ANNOTATION

NAMES = ("web", "api", "store")


def placement(dice: random.Random, name: str) -> Object:
    spread = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": name}}}
    choices: list[Object] = [
        {}, {}, {},
        {"affinity": apart(name)},
        {"topologySpreadConstraints": [{**spread, "topologyKey": HOSTNAME}]},
        {"topologySpreadConstraints": [{**spread, "topologyKey": ZONE}]},
        {"nodeSelector": {ZONE: "a"}},
    ]
    return dice.choice(choices)


def threshold(dice: random.Random, replicas: int) -> Object | None:
    choices: list[Object | None] = [
        None, {"maxUnavailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": "34%"},
        {"minAvailable": max(1, replicas - 1)}, {"minAvailable": 1}, {"minAvailable": "50%"},
    ]
    return dice.choice(choices)


def scenario(dice: random.Random) -> list[Object]:
    count, objects, total = dice.randint(2, 4), [], 0
    for name in NAMES[: dice.randint(1, 3)]:
        rules, cpu = placement(dice, name), dice.choice((1, 1, 2))
        replicas = dice.randint(2, count) if "affinity" in rules else dice.choice((1, 2, 2, 3, 3, 4, 5, 6))
        make = stateful_set if name == "store" else deployment
        objects.append(make(name, replicas, container(requests={"cpu": str(cpu)}), **rules))
        if limit := threshold(dice, replicas):
            objects.append(budget(name, **limit))
        total += replicas * cpu
    size = max(2, math.ceil(total / count)) + dice.choice((0, 0, 1, 1, 2, 4))
    if dice.random() < 0.3:
        objects.append(daemon_set("agent", container(requests={"cpu": "1"})))
        size += 1
    return [node(f"node-{n + 1}", cpu=str(size), labels={ZONE: "ab"[n % 2]}) for n in range(count)] + objects


def complicate(dice: random.Random, objects: list[Object]) -> None:
    """Adds one of a quota, a taint, volumes in one zone or in several, a priority and a DaemonSet to stay beside."""
    workloads = [found for found in objects if found["kind"] in ("Deployment", "StatefulSet")]
    pod = workloads[0]["spec"]["template"]["spec"]
    kind = dice.choice(("quota", "taint", "volume", "zonal", "priority", "agent"))

    if kind == "quota":
        pods = sum(workload["spec"]["replicas"] for workload in workloads)
        daemons = sum(found["kind"] == "DaemonSet" for found in objects)
        objects.append(quota({"pods": pods + 8 * daemons + dice.randint(0, 1)}))
    elif kind == "taint":
        taint = {"key": "dedicated", "value": "web", "effect": "NoSchedule"}
        objects.insert(0, node("node-0", cpu="4", labels={ZONE: "b"}, taints=[taint]))
        pod["tolerations"] = [taint]
    elif kind == "volume":
        disks = stateful_set("disks", dice.randint(1, 2), container(requests={"cpu": dice.choice(("100m", "1"))}))
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        disks["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data", "annotations": {ZONE_ANNOTATION: "b"}}, "spec": spec}]
        objects += [disks, budget("disks", maxUnavailable=1)]
    elif kind == "zonal":
        disks = with_zonal_claim(stateful_set("disks", dice.randint(1, 3), container(requests={"cpu": dice.choice(("100m", "1"))})))
        objects += [zonal_class(), disks, budget("disks", maxUnavailable=1)]
    elif kind == "agent":
        objects.insert(0, daemon_set("cache", container(), **dice.choice(({}, {"nodeSelector": {ZONE: "a"}}))))
        pod["affinity"] = pod.get("affinity", {}) | beside("cache")
    else:
        pod["priorityClassName"] = name = f"gold-{dice.randrange(10**6)}"
        objects.append({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 1000})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    dice = random.Random(options.seed)
    for number in range(options.count):
        folder = options.folder / f"upgrade-{options.seed}-{number:03}"
        objects = scenario(dice)
        complicate(dice, objects)
        write(folder, objects)
        if flags := dice.choice(("", "", "--parallel 2", f"--lose {ZONE}={dice.choice('ab')}")):
            (folder / "flags").write_text(flags + "\n")
        (folder / "surge").write_text(f"{dice.choice((0, 0, 1))}\n")


if __name__ == "__main__":
    main()
