#!/usr/bin/env python3
"""Applies each row of fixtures/neighbours.yaml with kubectl, and records whether the API server refuses it.

A row has `after`, and may have a `before` that is applied first. A row that has a verdict keeps it, and a difference is printed.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import yaml

from control_plane import Api, Object, control_plane

TABLE = Path(__file__).resolve().parents[2] / "fixtures" / "neighbours.yaml"


def kubectl(api: Api, verb: str, objects: list[Object], *flags: str) -> subprocess.CompletedProcess[str]:
    command = ["kubectl", "--kubeconfig", str(api.certificate.with_name("kubeconfig")), verb, "--filename", "-", *flags]
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    return subprocess.run(command, check=False, input=text, capture_output=True, text=True)


def bind(api: Api, claim: Object) -> None:
    """No provisioner runs here, and only a bound claim can be resized."""
    size = claim["spec"]["resources"]["requests"]
    path = f"/api/v1/namespaces/default/persistentvolumeclaims/{claim['metadata']['name']}/status"
    api.call("PATCH", path, {"status": {"phase": "Bound", "capacity": size}})


def is_refused(api: Api, row: Object) -> bool:
    before = row.get("before", [])
    if before:
        kubectl(api, "apply", before).check_returncode()
    for claim in (one for one in before if one["kind"] == "PersistentVolumeClaim"):
        bind(api, claim)

    refused = kubectl(api, "apply", row["after"]).returncode != 0
    kubectl(api, "delete", row["after"], "--ignore-not-found")
    return refused


def main() -> int:
    rows = yaml.safe_load(TABLE.read_text())
    differences = 0
    # Without its controller, a claim that is marked as bound stays so.
    with control_plane(controllers="serviceaccount,pvc-protection") as api:
        for row in rows:
            refused = is_refused(api, row)
            if row.setdefault("refused", refused) != refused:
                print(f"{row['name']}: the record differs")
                differences += 1

    TABLE.write_text("# Recorded by tests/oracle/neighbours.py.\n" + yaml.safe_dump(rows, sort_keys=False, default_flow_style=None, width=140))
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
