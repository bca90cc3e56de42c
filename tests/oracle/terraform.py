#!/usr/bin/env python3
"""Holds the evaluation of Terraform's source to OpenTofu: each fixture to its plan, and each function to `tofu console`.

It needs a build with the feature test-tools, and tofu with a mirror of the providers. docs/testing.md says how.
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOP = Path(__file__).parents[2]
CLOUDS = ("aws_", "google_", "azurerm_", "terraform-aws-modules", "terraform_remote_state", '"kubernetes_manifest"')


def run(command: list[str | Path], folder: Path, text: str = "") -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "CHECKPOINT_DISABLE": "1", "KUBECONFIG": os.devnull, "HOME": str(folder)}
    return subprocess.run(command, check=False, cwd=folder, env=environment, input=text, capture_output=True, text=True)


def objects(binary: Path, folder: Path, path: str) -> dict[tuple[str, str], Any]:
    printed = run([binary, "check", path, "--print-manifests"], folder).stdout
    found = [one["object"] for one in json.loads(printed or "[]")]
    return {(one["kind"], one["metadata"]["name"]): one for one in found}


def differences(own: Any, planned: Any, path: str = "") -> Iterator[str]:
    """A plan also has the provider's defaults, so only what the source gives is compared."""
    if isinstance(own, dict) and isinstance(planned, dict):
        for key, value in own.items():
            yield from differences(value, planned.get(key), f"{path}/{key}")
    elif isinstance(own, list) and isinstance(planned, list) and len(own) == len(planned):
        for index, pair in enumerate(zip(own, planned, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif own != planned and "${" not in f"{own}{planned}":
        yield f"{path} is {own!r}, and {planned!r} in the plan"


def compare_root(binary: Path, case: Path, root: Path) -> list[str] | None:
    """Gives None for a root that tofu cannot plan with no cloud, no cluster and no further variable."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(case, Path(scratch, "case")), root.relative_to(case))
        (folder / ".kube").mkdir()
        cluster = {"name": "none", "cluster": {"server": "https://127.0.0.1:1"}}
        contexts = [{"name": name, "context": {"cluster": "none"}} for name in ("east", "west")]
        config = {"kind": "Config", "apiVersion": "v1", "current-context": "east", "clusters": [cluster], "contexts": contexts}
        (folder / ".kube/config").write_text(json.dumps(config))

        own = objects(binary, folder, ".")
        for step in (["init", "-backend=false"], ["plan", "-out=plan.bin"]):
            if run(["tofu", *step, "-input=false"], folder).returncode != 0:
                return None
        (folder / "plan.json").write_text(run(["tofu", "show", "-json", "plan.bin"], folder).stdout)
        planned = objects(binary, folder, "plan.json")

    if own.keys() != planned.keys() or not own:
        return [f"the source makes {sorted(own)}, and the plan {sorted(planned)}"]
    return [f"{name}: {line}" for name in own for line in differences(own[name], planned[name])]


def compare_fixtures(binary: Path) -> int:
    planned = wrong = 0
    for case in sorted([*(TOP / "fixtures/cases/facts").glob("tf-*"), TOP / "fixtures/terraform/kinds"]):
        texts = {file: file.read_text() for file in case.rglob("*.tf")}
        if any(sign in text for text in texts.values() for sign in CLOUDS):
            continue
        for root in sorted({file.parent for file, text in texts.items() if 'provider "' in text}):
            found = compare_root(binary, case, root)
            planned += found is not None
            wrong += bool(found)
            for line in ["cannot be planned"] if found is None else found:
                print(f"{root.relative_to(TOP)}: {line}")
    print(f"{planned - wrong} of {planned} roots agree with their plans")
    return wrong


def record_functions() -> None:
    """Writes what tofu gives for each expression. A unit test holds rolllint to that."""
    folder = TOP / "fixtures/terraform/functions"
    rows = []
    for expression in (folder / "expressions.txt").read_text().splitlines():
        done = run(["tofu", "console"], folder, f"base64encode(jsonencode({expression}))")
        answer = json.loads(base64.b64decode(done.stdout.strip('"\n'))) if done.returncode == 0 else "a fault"
        rows.append(json.dumps([expression, answer]))
    (folder / "recorded.jsonl").write_text("\n".join(rows) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, nargs="?", help="without it, only the functions are recorded")
    binary = parser.parse_args().binary

    if binary is None:
        record_functions()
        return 0
    return 1 if compare_fixtures(binary.resolve()) else 0


if __name__ == "__main__":
    sys.exit(main())
