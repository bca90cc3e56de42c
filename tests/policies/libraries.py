"""Runs the workload tests of three public policy libraries against rolllint's evaluators.

Usage: libraries.py BINARY FOLDER...

BINARY is built with `--features test-tools`.
Each folder is a clone of kyverno/policies, open-policy-agent/gatekeeper-library or kubescape/cel-admission-library.
It exits with 1 on a false refusal, a false pass or a wrong mutation.
"""

import collections
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

WORKLOADS = {"Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob"}
WRONG = ("false refusal", "false pass", "wrong mutation")

Object = dict[str, Any]


@dataclass
class Case:
    name: str
    cluster: list[Object]
    subject: Object
    is_refused: bool = False
    rule: str = ""
    patched: Object | None = None


def load(path: Path) -> list[Object]:
    return [document for document in yaml.safe_load_all(path.read_text()) if isinstance(document, dict)]


def enforcing(policy: Object, rule: str) -> Object:
    """Most of the library only audits, and its tests are for one rule at a time."""
    spec: Object = dict(policy["spec"], validationFailureAction="Enforce", validationActions=["Deny"])
    if "rules" in spec:
        spec["rules"] = [own for own in spec["rules"] if own["name"] == rule or "validate" not in own]
        for own in spec["rules"]:
            own.get("validate", {}).pop("failureAction", None)
    return dict(policy, spec=spec)


def kyverno(top: Path) -> Iterator[Case]:
    for path in sorted(top.rglob("kyverno-test.yaml")):
        test, folder = load(path)[0], path.parent
        policies = [policy for name in test["policies"] for policy in load(folder / name)]
        resources = [resource for name in test.get("resources", []) for resource in load(folder / name)]
        given = load(folder / test["variables"])[0] if "variables" in test else test.get("values", {})
        namespaces = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": namespace} for namespace in given.get("namespaceSelector", [])
        ] + [dict(namespace, apiVersion="v1", kind="Namespace") for namespace in given.get("namespaces", [])]

        # These tests stand in for the cluster's answers, or for another operation or user.
        if given.get("policies") or given.get("globalValues") or "userinfo" in test or "context" in test:
            continue

        for result in test["results"]:
            rule = result.get("rule", "").removeprefix("autogen-").removeprefix("cronjob-")
            own = [enforcing(policy, rule) for policy in policies if policy["metadata"]["name"] == result["policy"].split("/")[-1]]
            for name in result.get("resources", []):
                for subject in named(resources, result.get("kind"), name)[:1]:
                    case = Case(f"{folder.parent.relative_to(top)} {name}", own + namespaces, subject, rule=rule)
                    if "patchedResources" not in result:
                        case.is_refused = result["result"] in ("fail", "error")
                    elif result["result"] == "pass":
                        case.patched = next(iter(named(load(folder / result["patchedResources"]), subject["kind"], name)), None)
                    yield case


def named(objects: list[Object], kind: str | None, name: str) -> list[Object]:
    namespace, _, name = name.rpartition("/")
    return [
        found
        for found in objects
        if kind in (None, found.get("kind"))
        and found.get("metadata", {}).get("name") == name
        and namespace in ("", found["metadata"].get("namespace", "default"))
    ]


def gatekeeper(top: Path) -> Iterator[Case]:
    for path in sorted((top / "library").rglob("suite.yaml")):
        folder = path.parent
        for test in load(path)[0]["tests"]:
            cluster = load(folder / test["template"]) + load(folder / test["constraint"])
            cluster[1]["spec"] = dict(cluster[1].get("spec", {}), enforcementAction="deny")
            for case in test["cases"]:
                is_refused = any(check.get("violations", True) not in (False, "no") for check in case["assertions"])
                yield Case(f"{folder.name} {case['name']}", cluster, load(folder / case["object"])[0], is_refused)


def json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def put(root: Any, change: str) -> None:
    """Makes a change such as `spec.containers.[0].image=x`."""
    path, value = change.split("=")
    keys: list[Any] = [int(key[1:-1]) if key.startswith("[") else key for key in path.split(".")]
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        if isinstance(key, int):
            root.extend([None] * (key + 1 - len(root)))
        if following is None:
            root[key] = json_or_text(value)
        elif (root[key] if isinstance(key, int) else root.get(key)) is None:
            root[key] = [] if isinstance(following, int) else {}
        root = root[key]


def kubescape(top: Path) -> Iterator[Case]:
    resources = top / "test-resources"
    for path in sorted(top.glob("controls/*/tests.json")):
        policy = load(path.with_name("policy.yaml"))[0]
        for test in json.loads(path.read_text()):
            binding = load(resources / test.get("binding_template", "policy-binding.yaml"))[0]
            binding["spec"]["policyName"] = policy["metadata"]["name"]
            parameters = load(resources / test.get("param_template", "default-control-configuration.yaml"))[0]
            parameters["metadata"]["name"] = binding["spec"]["paramRef"]["name"]

            subject = load(resources / test["template"])[0]
            for change in test.get("field_change_list", []):
                put(subject, change)
            yield Case(f"{path.parent.name} {test['name']}", [policy, binding, parameters], subject, test["expected"] == "fail")


def without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        fields = {key: without_blanks(field) for key, field in value.items() if key != "namespace"}
        return {key: field for key, field in fields.items() if field not in (None, {}, [])}
    return [without_blanks(item) for item in value] if isinstance(value, list) else value


def judge(binary: str, case: Case) -> tuple[str, str]:
    question = json.dumps({"apiVersion": "v1", "kind": "List", "items": case.cluster, "object": case.subject}, default=str)
    answer = json.loads(subprocess.run([binary, "judge"], input=question, capture_output=True, text=True, check=True).stdout)
    refusals = [stop["refusal"] for stop in answer["stops"] if "refusal" in stop]
    needs = [stop["needs"] for stop in answer["stops"] if "needs" in stop]

    if refusals:
        return ("right" if case.is_refused else "false refusal"), refusals[0]
    if needs:
        return ("not evaluated" if "rolllint" in needs[0] else "needs the cluster"), needs[0]
    if case.patched and without_blanks(answer["object"]) != without_blanks(case.patched):
        return "wrong mutation", json.dumps(answer["object"])
    return ("false pass" if case.is_refused else "right"), ""


def main() -> int:
    binary, *folders = sys.argv[1:]
    wrong = 0
    for top in map(Path, folders):
        read = kubescape if (top / "controls").is_dir() else gatekeeper if (top / "library").is_dir() else kyverno
        cases = [case for case in read(top) if case.subject.get("kind") in WORKLOADS]
        with ThreadPoolExecutor() as pool:
            outcomes = list(pool.map(judge, [binary] * len(cases), cases))

        for case, (outcome, detail) in zip(cases, outcomes, strict=True):
            if outcome != "right":
                print(f"{outcome}: {case.name} {case.rule}: {detail}")

        counts = collections.Counter(outcome for outcome, _ in outcomes)
        print(f"{top.name}: {len(cases)} tests, {dict(counts)}")
        wrong += sum(counts[outcome] for outcome in WRONG)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
