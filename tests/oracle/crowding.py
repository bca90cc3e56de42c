"""Scenario families in which priorities, zonal volumes and DaemonSets decide where a pod can go."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

import build
from build import HOSTNAME, ZONE, Object
from sizes import Scenario


def asking(cpu: float, tag: str = "1") -> Object:
    return build.container(requests={"cpu": f"{int(cpu * 1000)}m"}) | {"image": f"registry.example/app:{tag}"}


def priority_class(value: int) -> Object:
    """All trials share their classes, so the name says the value."""
    name = f"below-{-value}" if value < 0 else f"above-{value}"
    return {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}


def beside(app: str) -> Object:
    return {"podAffinity": build.apart(app)["podAntiAffinity"]}


def zonal_class() -> Object:
    return {
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "zonal"},
        "provisioner": "ebs.csi.aws.com", "volumeBindingMode": "WaitForFirstConsumer",
    }


def with_zonal_claim(stateful_set: Object) -> Object:
    claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "zonal", "resources": {"requests": {"storage": "1Gi"}}}
    stateful_set["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    return stateful_set


def priorities(random: Random) -> Scenario:
    count, value = random.randint(1, 3), random.choice([1000, 1000, -10])
    ranked = priority_class(value)
    strategy = random.choice([None, build.rolling(0, 1), {"type": "Recreate"}])
    neighbour = random.choice([
        build.daemon_set("logs", asking(random.choice([0.5, 1]))),
        build.deployment("batch", count, asking(random.choice([1, 2])), affinity=build.apart("batch")),
    ])

    def web(cpu: float, tag: str) -> Object:
        return build.deployment("web", count, asking(cpu, tag), strategy=strategy, priorityClassName=ranked["metadata"]["name"])

    setting = [*build.nodes(count, cpu="4"), ranked, neighbour]
    return [*setting, web(random.choice([1, 2, 3, 4]), "2")], [*setting, web(random.choice([1, 2]), "1")]


def zonal_volumes(random: Random) -> Scenario:
    old = [build.node(f"old-{zone}", "4", labels={ZONE: zone, "pool": "old"}) for zone in "ab"]
    new = [
        build.node(f"new-{zone}", random.choice(["8", "16"]), labels={ZONE: zone, "pool": "new"})
        for zone in random.choice(["ab", "ab", "a", "bc", "abc"])
    ]

    def database(cpu: int, tag: str, pool: str | None) -> Object:
        rules = build.present(nodeSelector=pool and {"pool": pool}, affinity=build.apart("db") if tag == "1" else None)
        return with_zonal_claim(build.stateful_set("db", 2, asking(cpu, tag), **rules))

    setting = [*old, *new, zonal_class()]
    after = database(random.choice([2, 3, 6, 10]), "2", random.choice(["new", None]))
    return [*setting, after], [*setting, database(2, "1", "old")]


def daemons_with_affinity(random: Random) -> Scenario:
    count = random.randint(2, 4)
    marked = random.randint(1, count)
    nodes = [build.node(f"node-{number}", "4", labels={"agent": str(number < marked).lower()}) for number in range(count)]
    agent = build.daemon_set("agent", asking(random.choice([0.5, 1, 2])), nodeSelector={"agent": "true"})
    rule = random.choice([beside("agent"), beside("agent"), build.apart("agent", HOSTNAME)])
    replicas, strategy = random.randint(1, 3), random.choice([None, build.rolling(0, 1)])

    def web(tag: str, **pod: Object) -> Object:
        return build.deployment("web", replicas, asking(random.choice([0.5, 1]) * int(tag), tag), strategy=strategy, **pod)

    return [*nodes, agent, web("2", affinity=rule)], [*nodes, agent, web("1")]


FAMILIES: dict[str, Callable[[Random], Scenario]] = {
    "priorities": priorities,
    "zonal": zonal_volumes,
    "daemons": daemons_with_affinity,
}
