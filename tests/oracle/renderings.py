#!/usr/bin/env python3
"""Compares rolllint's rendering of each fixture that has no gap with that of `flux build` and `helmfile template`.

It needs a binary that is built with `--features test-tools`, and flux, helmfile, helm and kustomize on PATH. helmfile runs the
hooks of what it is given, so name only folders that you trust.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]
FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
ENVIRONMENT = {**os.environ, "HELMFILE_UPGRADE_NOTICE_DISABLED": "1", "KUBECONFIG": os.devnull}

# `flux build --dry-run` reads neither a source nor a ConfigMap, so it cannot judge what rests on those.
OUT_OF_FLUX_S_REACH = ("substituteFrom", "ExternalArtifact", "  ignore:", "kind: GitRepository\nmetadata")


def run(folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, check=False, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)


def texts_in(folder: Path) -> list[str]:
    return [path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file()]


def comparable(objects: list[Object], common: Object) -> list[str]:
    """Leaves out what rolllint adds only when it plays an object: its applier's labels, and a Secret's masked data."""
    texts = []
    for one in objects:
        metadata = one.setdefault("metadata", {})
        for field in ("labels", "annotations"):
            entries = {**(metadata.pop(field, None) or {}), **common.get(field, {})}
            metadata[field] = {key: value for key, value in entries.items() if "toolkit.fluxcd.io/name" not in key}
        if one["kind"] == "Secret":
            one = {"kind": "Secret", "name": metadata["name"]}
        texts.append(json.dumps(one, sort_keys=True, default=str))
    return sorted(texts)


def outcome(real: subprocess.CompletedProcess[str], own: list[Object], common: Object) -> str:
    if real.returncode != 0:
        return f"differs: the tool fails with {real.stderr.strip()[-300:]}"

    theirs = comparable([one for one in yaml.safe_load_all(real.stdout) if one], common)
    ours = comparable(own, common)
    if theirs == ours:
        return "agrees"
    return f"differs:\n  the tool: {sorted(set(theirs) - set(ours))}\n  rolllint: {sorted(set(ours) - set(theirs))}"


def flux_outcomes(folder: Path, rendered: list[Object]) -> Iterator[str]:
    for entry in rendered:
        declaration = entry["object"]
        if not declaration.get("apiVersion", "").startswith("kustomize.toolkit.fluxcd.io"):
            continue
        if any(sign in text for text in texts_in(folder) for sign in OUT_OF_FLUX_S_REACH):
            yield "needs the cluster"
            continue

        metadata, spec = declaration["metadata"], declaration["spec"]
        name = "Kustomization " + "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))
        own = [one["object"] for one in rendered if one["applier"] == name and one["target"] == entry["target"]]
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            json.dump(declaration, file)
            file.flush()
            real = run(
                folder, "flux", "build", "kustomization", metadata["name"], "--dry-run", "--kustomization-file", file.name,
                "--namespace", metadata.get("namespace", "flux-system"), "--path", spec.get("path", "."),
            )
        yield outcome(real, json.loads(json.dumps(own)), spec.get("commonMetadata", {}))


def helmfile_outcomes(folder: Path, rendered: list[Object]) -> Iterator[str]:
    released = [one for one in rendered if (one["applier"] or "").startswith("the release ")]
    for target in sorted({one["target"] for one in released}):
        if any(sign in text for text in texts_in(folder) for sign in ("hooks:", "exec ", "requiredEnv", "ref+")):
            yield "needs the cluster"
            continue

        # A target is named after its environment, or else after its context.
        is_an_environment = any("environments:" in text for text in texts_in(folder))
        environment = target if is_an_environment and target != "." else "default"
        real = run(folder, "helmfile", "--environment", environment, "template", "--skip-deps")
        own = [one for one in released if one["target"] == target]
        # helmfile writes the release's namespace into a folder of manifests, and leaves it to helm for a chart.
        if "patched_resources" in real.stdout or not any(folder.rglob("Chart.yaml")):
            for one in own:
                one["object"]["metadata"].setdefault("namespace", one["namespace"])
        yield outcome(real, [one["object"] for one in own], {})


def outcomes(binary: Path, fixture: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(fixture, Path(scratch, "project"), ignore=shutil.ignore_patterns("case.yaml")))
        report = json.loads(run(folder, binary, "check", ".", "--format", "json").stdout)
        if report["gaps"] or report["errors"] or any(one["rule"] == "sync-refused" for one in report["findings"]):
            yield "has a gap or is refused"
            return

        rendered = json.loads(run(folder, binary, "check", ".", "--print-manifests").stdout)
        yield from flux_outcomes(folder, rendered)
        yield from helmfile_outcomes(folder, rendered)


def is_for_a_tool(fixture: Path) -> bool:
    """A case with a script or two revisions is no repository as it lies."""
    if (fixture / "setup.sh").exists() or (fixture / "new").is_dir():
        return False
    return any(fixture.glob("helmfile*")) or any("kustomize.toolkit.fluxcd.io" in text for text in texts_in(fixture))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    for fixture in options.folders or sorted([*FIXTURES.glob("cases/*/*"), *FIXTURES.glob("projects/*")]):
        if not is_for_a_tool(fixture):
            continue
        for found in outcomes(options.binary.resolve(), fixture):
            counts[found.split(":")[0]] += 1
            if found.startswith("differs"):
                print(f"{fixture.name} {found}", flush=True)

    print(dict(counts))
    return 1 if counts["differs"] else 0


if __name__ == "__main__":
    sys.exit(main())
