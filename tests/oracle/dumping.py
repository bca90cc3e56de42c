"""Writes what a trial has on the control plane, as `kubectl get -o json` would."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from control_plane import Object
from trial import SLICE_LABEL, Trial

NAMESPACED = {
    "v1": ("Pod", "ResourceQuota", "LimitRange", "PersistentVolumeClaim", "Service", "ConfigMap", "Secret", "ServiceAccount"),
    "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
    "policy/v1": ("PodDisruptionBudget",),
}
CLUSTER_WIDE = {
    "v1": ("Node", "Namespace", "PersistentVolume"),
    "scheduling.k8s.io/v1": ("PriorityClass",),
    "node.k8s.io/v1": ("RuntimeClass",),
    "storage.k8s.io/v1": ("StorageClass",),
}


def objects_of(trial: Trial) -> Iterator[Object]:
    for kinds in (NAMESPACED, CLUSTER_WIDE):
        for version, kind in ((version, kind) for version, names in kinds.items() for kind in names):
            header = {"apiVersion": version, "kind": kind}
            path = "/api/v1/persistentvolumes" if kind == "PersistentVolume" else trial.collection(header)
            for item in trial.api.items(path):
                is_own = re.match(rf"{trial.name}(-|$)", item["metadata"]["name"])
                item["metadata"].pop("managedFields", None)
                if is_own or kinds is NAMESPACED or version != "v1":
                    yield header | item


def dump(trial: Trial, namespace: str, path: Path) -> None:
    """Writes the trial's objects as if the scenario had a cluster to itself."""
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects_of(trial))})
    text = re.sub(rf'"{SLICE_LABEL}": "{trial.name}"(, )?', "", text).replace(", }", "}")
    path.write_text(text.replace(f"{trial.name}-", "").replace(trial.name, namespace))
