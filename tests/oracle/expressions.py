#!/usr/bin/env python3
"""Compares rolllint's Rego with opa's, and its CEL with the API server's, on generated expressions.

Each expression becomes a policy that refuses a workload of its own unless the expression is true. rolllint may leave one
unevaluated, but it must never refuse what the real evaluator lets through, nor the reverse.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from control_plane import Object, Refused, control_plane

PATTERN_PARTS = (
    "a", "b", "7", "-", r"\.", ".", r"\d", r"\w", r"\s", r"\W", r"\b", "[a-c]", "[^a]", r"[\w-.]", "[a&&b]", "[[:digit:]]",
    "[]a]", "[a-]", r"\Qa.\E", "(a|b)", "(?i)", "(?:7)", "*", "+", "?", "{2}", "{,2}", "{", "^", "$", r"\pL", r"\<", "é",
)
TEXT_PARTS = ("a", "b", "A", "7", "07", "-", ".", "&", " ", "/", "é", "٧", "{", "]", "<")
NUMBERS = ("7", "07", "+7", "-0", "1e3", ".5", "5.", "1_000", "0x10", "Inf", "", " 7", "7Gi", "1.50", "1E2", "-07.0", "9007199254740993")
GLOB_PARTS = ("a", "b", ".", "/", "*", "**", "?", "[a-b]", "{a,b}")
QUANTITIES = ("1", "1Gi", "1024Mi", "500m", "0.5", "1e3", "1G", "1K", "+1", "1.5Gi", "x", "")


def joined(chance: random.Random, parts: tuple[str, ...], most: int) -> str:
    return json.dumps("".join(chance.choices(parts, k=chance.randint(1, most))), ensure_ascii=False)


def rego(chance: random.Random) -> str:
    pattern, text = joined(chance, PATTERN_PARTS, 3), joined(chance, TEXT_PARTS, 4)
    number = json.dumps(chance.choice(NUMBERS))
    expression = chance.choice([
        f"regex.match({pattern}, {text})",
        f"regex.match({pattern}, {text})",
        f"regex.replace({text}, {pattern}, \"x\") == {text}",
        f"count(regex.find_n({pattern}, {text}, -1)) > 1",
        f"count(regex.split({pattern}, {text})) == 2",
        f"to_number({number}) >= {chance.choice(['0', '1', '7', '100'])}",
        f"glob.match({joined(chance, GLOB_PARTS, 3)}, {chance.choice(['[]', 'null', json.dumps(['/'])])}, {joined(chance, GLOB_PARTS[:4], 4)})",
        f"count(sprintf({json.dumps(chance.choice(['%v', '%d', '%s', '%.1f', '%5v']))}, [{chance.choice(['7', '1.5', '1e3', text, '[1, 2]'])}])) < 4",
        f"count({text}) == count(upper({text}))",
        f"indexof({text}, \"7\") == 1",
    ])
    return chance.choice(["", "not "]) + expression


def cel(chance: random.Random) -> str:
    pattern, text = joined(chance, PATTERN_PARTS, 3), joined(chance, TEXT_PARTS, 4)
    number = json.dumps(chance.choice(NUMBERS))
    one, other = (json.dumps(chance.choice(QUANTITIES)) for _ in range(2))
    expression = chance.choice([
        f"{text}.matches({pattern})",
        f"{text}.matches({pattern})",
        f"{text}.find({pattern}) == ''",
        f"{text}.findAll({pattern}).size() > 1",
        f"int({number}) >= 7",
        f"double({number}) > 1.0",
        f"string(double({number})).size() < 3",
        f"bool({json.dumps(chance.choice(['1', 't', 'T', 'TRUE', 'True', 'yes', '0', 'false']))})",
        f"isQuantity({one})",
        f"quantity({one}).isLessThan(quantity({other}))",
        f"{text}.size() == {text}.indexOf('7') + 2",
    ])
    return f"{chance.choice(['', '!'])}({expression})"


def workload(number: int) -> Object:
    labels = {"case": f"c{number}"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}
    return {
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": f"c{number}", "namespace": "default", "labels": labels},
        "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": template},
    }


def gatekeeper_policy(number: int, expression: str) -> list[Object]:
    code = f'package rule\nholds {{\n  {expression}\n}}\nviolation[{{"msg": "refused"}}] {{\n  not holds\n}}\n'
    match = {"kinds": [{"apiGroups": ["apps"], "kinds": ["Deployment"]}], "name": f"c{number}"}
    return [
        {
            "apiVersion": "templates.gatekeeper.sh/v1", "kind": "ConstraintTemplate", "metadata": {"name": f"rule{number}"},
            "spec": {"crd": {"spec": {"names": {"kind": f"Rule{number}"}}}, "targets": [{"target": "admission.k8s.gatekeeper.sh", "rego": code}]},
        },
        {"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": f"Rule{number}", "metadata": {"name": f"c{number}"}, "spec": {"match": match}},
    ]


def native_policy(number: int, expression: str) -> list[Object]:
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": f"c{number}"}}
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"], "resourceNames": [f"c{number}"]}
    return [
        {**head, "kind": "ValidatingAdmissionPolicy", "spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression}]}},
        {**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": {"policyName": f"c{number}", "validationActions": ["Deny"]}},
    ]


def ask_opa(expressions: list[str]) -> dict[int, bool]:
    """Says of each expression whether it lets its workload through."""
    module = "package all\n" + "".join(f"c{number} {{\n  {one}\n}}\n" for number, one in enumerate(expressions))
    with tempfile.NamedTemporaryFile("w", suffix=".rego") as file:
        file.write(module)
        file.flush()
        printed = subprocess.check_output(["opa", "eval", "--v0-compatible", "--format", "raw", "--data", file.name, "data.all"])
    return {number: f"c{number}" in json.loads(printed) for number in range(len(expressions))}


def ask_api_server(expressions: list[str]) -> dict[int, bool]:
    """A policy that the server itself refuses gets no answer."""
    answers = {}
    with control_plane() as api:
        def lets_through(number: int) -> bool:
            try:
                api.call("POST", "/apis/apps/v1/namespaces/default/deployments?dryRun=All", workload(number))
            except Refused:
                return False
            return True

        last = len(expressions)
        accepted = []
        for number, expression in enumerate([*expressions, "false"]):
            policy, binding = native_policy(number, expression)
            try:
                api.call("POST", "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies", policy)
                api.call("POST", "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings", binding)
                accepted.append(number)
            except Refused:
                pass

        # The last policy refuses everything, and so shows when the server has loaded them all.
        while lets_through(last):
            time.sleep(0.5)
        answers = {number: lets_through(number) for number in accepted if number != last}
    return answers


def compare(binary: Path, expressions: list[str], real: dict[int, bool], policies: dict[int, list[Object]]) -> Counter[str]:
    objects = [one for number in real for one in [workload(number), *policies[number]]]
    text = "".join(f"---\n{json.dumps(one)}\n" for one in objects)
    done = subprocess.run([binary, "check", "-", "--format", "json"], check=False, input=text, capture_output=True, text=True)

    rules = {}
    for finding in json.loads(done.stdout)["findings"]:
        if finding["rule"].startswith("policy-") and (named := re.search(r"\bc(\d+)\b", finding["title"])):
            rules[int(named[1])] = finding["rule"]

    counts: Counter[str] = Counter()
    for number, is_let_through in real.items():
        if rules.get(number) == "policy-not-evaluated":
            counts["not evaluated"] += 1
        elif (number not in rules) == is_let_through:
            counts["agree"] += 1
        else:
            fault = "false refusal" if is_let_through else "false pass"
            counts[fault] += 1
            print(f"{fault}: {expressions[number]}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=400)
    options = parser.parse_args()

    chance = random.Random(options.seed)
    faults = 0
    for language, generate, ask, as_policy in (("Rego", rego, ask_opa, gatekeeper_policy), ("CEL", cel, ask_api_server, native_policy)):
        expressions = [generate(chance) for _ in range(options.count)]
        policies = {number: as_policy(number, one) for number, one in enumerate(expressions)}
        counts = compare(options.binary, expressions, ask(expressions), policies)
        print(f"{language}: {dict(counts)}", flush=True)
        faults += counts["false refusal"] + counts["false pass"]
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
