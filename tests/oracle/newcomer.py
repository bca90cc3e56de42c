#!/usr/bin/env python3
"""Follows the Helm guide as a developer who may only edit one namespace, on a control plane with RBAC. It needs helm and kubectl."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from build import node, quota
from control_plane import CONTROLLERS, Api, Object, control_plane
from record import workloads_in
from trial import Trial

DOCS = Path(__file__).resolve().parents[2] / "docs"
NAMESPACE = "shop-prod"
RBAC = "rbac.authorization.k8s.io"


def yaml_block(page: str, words: str) -> str:
    blocks = [rest.split("```")[0] for rest in (DOCS / page).read_text().split("```yaml\n")[1:]]
    return next(block for block in blocks if words in block)


def write_repository(folder: Path) -> list[Object]:
    """Gives the manifests that the pipeline deploys to production."""
    subprocess.run(["helm", "create", "chart"], cwd=folder, check=True, capture_output=True)
    for name, memory in (("staging", "256Mi"), ("prod", "3Gi")):
        (folder / f"values-{name}.yaml").write_text(f"resources:\n  limits:\n    memory: {memory}\n")

    workflow = folder / ".github" / "workflows" / "deploy.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(yaml_block("guides/helm.md", "matrix"))

    command = ["helm", "template", "web", "chart", "--skip-tests", "--values", "values-prod.yaml"]
    rendered = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    return [manifest for manifest in yaml.safe_load_all(rendered) if manifest]


def kubeconfig(api: Api, user: str, role_kind: str, role: str) -> Object:
    accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
    api.call("POST", accounts, {"metadata": {"name": user}})
    api.call("POST", f"/apis/{RBAC}/v1/namespaces/{NAMESPACE}/rolebindings", {
        "metadata": {"name": user},
        "roleRef": {"apiGroup": RBAC, "kind": role_kind, "name": role},
        "subjects": [{"kind": "ServiceAccount", "name": user, "namespace": NAMESPACE}],
    })
    token = api.call("POST", f"{accounts}/{user}/token", {"spec": {}})["status"]["token"]

    return {
        "apiVersion": "v1", "kind": "Config",
        "clusters": [{"name": "prod", "cluster": {"server": api.url, "certificate-authority": str(api.certificate)}}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": "prod", "context": {"cluster": "prod", "user": user}}],
    }


def finds_the_deadlock(binary: Path, repository: Path, config: Object) -> bool:
    file = repository.parent / "kubeconfig"
    file.write_text(json.dumps(config))
    environment = {**os.environ, "KUBECONFIG": str(file), "HOME": str(repository.parent)}

    snapshot = ["snapshot", "--context", "prod", "-o", "cluster.yaml"]
    subprocess.run([str(binary), *snapshot], cwd=repository, env=environment, check=True)
    check = subprocess.run([binary, "check"], cwd=repository, env=environment, check=False, capture_output=True, text=True)

    print(check.stdout)
    return check.returncode == 1 and f"error[quota-deadlock]: Deployment {NAMESPACE}/" in check.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    binary = parser.parse_args().binary

    with tempfile.TemporaryDirectory() as home, control_plane(f"{CONTROLLERS},clusterrole-aggregation", "RBAC") as api:
        repository = Path(home) / "shop"
        repository.mkdir()
        manifests = write_repository(repository)
        workloads = workloads_in(manifests)

        trial = Trial(api, NAMESPACE)
        trial.apply([node("node-1"), quota({"limits.memory": "4Gi"}), *manifests])
        trial.settle(workloads)

        least = yaml.safe_load(yaml_block("cluster.md", "kind: Role"))
        api.call("POST", f"/apis/{RBAC}/v1/namespaces/{NAMESPACE}/roles", least)
        users = [kubeconfig(api, "editor", "ClusterRole", "edit"), kubeconfig(api, "reader", "Role", least["metadata"]["name"])]
        found = [finds_the_deadlock(binary, repository, config) for config in users]

        trial.restart(workloads[0])
        trial.settle(workloads)
        is_stuck = not trial.rolled_out(workloads[0])

    print(f"found with edit: {found[0]}; with the least Role: {found[1]}; stuck on the control plane: {is_stuck}")
    return 0 if all(found) and is_stuck else 1


if __name__ == "__main__":
    sys.exit(main())
