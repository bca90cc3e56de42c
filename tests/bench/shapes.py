"""Inputs that must cost no more than their size. Each function writes one, and gives rolllint's arguments."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from inputs import AUTOSCALER, bare, documents, memory_quota, write

Shape = Callable[[Path, int], list[str]]
ZONE = "topology.kubernetes.io/zone"


def check(path: Path, *flags: str) -> list[str]:
    return ["check", str(path), *flags]


def small(number: int, replicas: int = 2) -> dict[str, object]:
    return bare(f"app{number}", replicas, {"cpu": "100m", "memory": "128Mi"})


def autoscalers_to_size(folder: Path, count: int) -> list[str]:
    scalers = "".join(AUTOSCALER.replace("10000", "10").replace("web", f"app{number}") for number in range(count))
    path = write(folder / "all.yaml", documents([small(number) for number in range(count)]) + scalers)
    return ["size", str(path), "--node", "cpu=8,memory=32Gi"]


def quotas(folder: Path, count: int) -> list[str]:
    """Each of them stops each of 50 workloads."""
    limits = [memory_quota(50 * 256 + number % 100) | {"metadata": {"name": f"q{number}", "namespace": "shop"}} for number in range(count)]
    return check(write(folder / "all.yaml", documents([*(small(number) for number in range(50)), *limits])))


def variables(folder: Path, count: int) -> list[str]:
    """Every tenth refers to a key that the ConfigMap lacks."""
    env = [{"name": f"V{n}", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": f"key-{n}"}}} for n in range(count)]
    data = {f"key-{number}": "on" for number in range(count) if number % 10}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "shop"}, "data": data}
    workload = bare("web", 2, {}, containers=[{"name": "app", "image": "app:1", "env": env}])
    return check(write(folder / "all.yaml", documents([workload, {**settings}])))


def chain(folder: Path, count: int) -> list[str]:
    """Flux Kustomizations, of which each depends on the one before it."""
    links: list[dict[str, object]] = []
    for number in range(count):
        write(folder / f"apps/app{number}/app.yaml", documents([small(number)]))
        spec = {
            "path": f"./apps/app{number}", "prune": True, "interval": "5m", "wait": True,
            "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            "dependsOn": [{"name": f"app{number - 1}"}] if number else [],
        }
        metadata = {"name": f"app{number}", "namespace": "flux-system"}
        links.append({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec})
    write(folder / "clusters/main/apps.yaml", documents(links))
    return check(folder)


def blocking_budgets(folder: Path, count: int) -> list[str]:
    objects: list[dict[str, object]] = []
    for number in range(count):
        metadata = {"name": f"app{number}", "namespace": "shop"}
        spec = {"minAvailable": 2, "selector": {"matchLabels": {"app": f"app{number}"}}}
        objects += [small(number), {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}]
    return check(write(folder / "all.yaml", documents(objects)), "--diff", "--unsafe-fixes")


def overlays_in_one_namespace(folder: Path, count: int) -> list[str]:
    write(folder / "base/app.yaml", documents([small(0)]))
    write(folder / "base/kustomization.yaml", "resources: [app.yaml]\n")
    write(folder / "quota.yaml", documents([memory_quota(count * 512)]))
    for number in range(count):
        write(folder / f"apps/app{number}/kustomization.yaml", f"namePrefix: n{number}-\nresources: [../../base]\n")
    return check(folder)


def patched_application_sets(folder: Path, count: int) -> list[str]:
    sets: list[dict[str, object]] = []
    patches = []
    for number in range(count):
        source = {"repoURL": "https://example.com/other.git", "path": "app"}
        template = {"metadata": {"name": f"app{number}"}, "spec": {"source": source, "destination": {"name": "in-cluster"}}}
        spec = {"generators": [{"list": {"elements": [{}]}}], "template": template}
        sets.append({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": f"app{number}"}, "spec": spec})
        change = [{"op": "replace", "path": "/spec/template/spec/source/path", "value": f"app{number}"}]
        patches.append({"target": {"kind": "ApplicationSet", "name": f"app{number}"}, "patch": json.dumps(change)})
    write(folder / "sets.yaml", documents(sets))
    write(folder / "kustomization.yaml", json.dumps({"resources": ["sets.yaml"], "patches": patches}, indent=1))
    return check(folder)


def workloads_under_a_full_quota(folder: Path, count: int) -> list[str]:
    return check(write(folder / "all.yaml", documents([*(small(number) for number in range(count)), memory_quota(count * 256)])))


def one_fix_for_a_full_quota(folder: Path, count: int) -> list[str]:
    """No two workloads are of one size, so each has a remedy of its own."""
    sizes = [128 + number for number in range(count)]
    workloads = [bare(f"app{size}", 1, {"memory": f"{size}Mi"}) for size in sizes]
    return check(write(folder / "all.yaml", documents([*workloads, memory_quota(sum(sizes))])), "--diff", "--unsafe-fixes")


def zonal_cluster(folder: Path, nodes: int, gibibytes: int) -> Path:
    """Each node runs 15 pods of 1Gi. Every other Deployment spreads over the three zones."""
    objects: list[dict[str, object]] = []

    for number in range(nodes):
        metadata = {"name": f"node{number}", "labels": {ZONE: f"zone{number % 3}"}}
        room = {"cpu": "16", "memory": f"{gibibytes}Gi", "pods": "110"}
        objects.append({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": room}})

    for number in range(nodes * 5):
        selector = {"matchLabels": {"app": f"app{number}"}}
        spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
        objects.append(bare(f"app{number}", 3, {"memory": "1Gi"}, f"team{number // 20}", topologySpreadConstraints=[spread][: number % 2]))
    return write(folder / "all.yaml", documents(objects))


def full_nodes(folder: Path, count: int) -> list[str]:
    return check(zonal_cluster(folder, count, 15))


def lost_zone(folder: Path, count: int) -> list[str]:
    return ["drain", str(zonal_cluster(folder, count, 32)), "--lose", f"{ZONE}=zone0"]


def policy_for_each_namespace(folder: Path, count: int) -> list[str]:
    objects: list[dict[str, object]] = []

    for team in (f"team{number}" for number in range(count)):
        match = {"resources": {"kinds": ["Pod"], "namespaces": [team]}}
        rule = {"name": "images", "match": match, "validate": {"pattern": {"spec": {"containers": [{"image": "app:*"}]}}}}
        spec = {"validationFailureAction": "Enforce", "rules": [rule]}
        objects.append({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": team}, "spec": spec})
        objects += [bare(f"app{number}", 2, {"memory": "128Mi"}, team) for number in range(5)]
    return check(write(folder / "all.yaml", documents(objects)))


def pods_to_size(folder: Path, count: int) -> list[str]:
    path = write(folder / "all.yaml", documents([bare("web", count, {"memory": "1Gi"})]))
    return ["size", str(path), "--node", "cpu=4,memory=8Gi"]


def terraform(folder: Path, modules: int) -> tuple[list[str], list[str]]:
    """Ten Deployments in each module, and the same objects in YAML."""
    resource = """resource "kubernetes_deployment_v1" "app%(n)d" {
  metadata {
    name      = "app%(n)d"
    namespace = var.team
  }
  spec {
    replicas = 2
    selector { match_labels = { app = "app%(n)d" } }
    template {
      metadata { labels = { app = "app%(n)d" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
          resources { requests = { cpu = "100m", memory = "128Mi" } }
        }
      }
    }
  }
}
"""
    calls = 'provider "kubernetes" {}\n'
    for module in range(modules):
        write(folder / f"hcl/team{module}/main.tf", 'variable "team" {}\n' + "".join(resource % {"n": n} for n in range(10)))
        calls += f'module "team{module}" {{\n  source = "./team{module}"\n  team   = "team{module}"\n}}\n'
        same = [bare(f"app{number}", 2, {"cpu": "100m", "memory": "128Mi"}, f"team{module}") for number in range(10)]
        write(folder / f"yaml/team{module}/all.yaml", documents(same))
    write(folder / "hcl/main.tf", calls)
    return check(folder / "hcl"), check(folder / "yaml")


# Each has what it is a number of, and its usual size.
SHAPES: list[tuple[str, Shape, int]] = [
    ("autoscalers under `size --node`", autoscalers_to_size, 100),
    ("quotas in one namespace", quotas, 20),
    ("variables in one pod", variables, 1000),
    ("Kustomizations in a chain", chain, 300),
    ("blocking budgets under `--diff`", blocking_budgets, 300),
    ("overlays in one namespace", overlays_in_one_namespace, 50),
    ("patched ApplicationSets", patched_application_sets, 30),
    ("deadlocks under one quota", workloads_under_a_full_quota, 300),
    ("deadlocks under `--diff`", one_fix_for_a_full_quota, 100),
    ("full nodes", full_nodes, 20),
    ("nodes that lose a zone", lost_zone, 50),
    ("namespaces with a policy each", policy_for_each_namespace, 100),
    ("pods under `size --node`", pods_to_size, 5000),
]
