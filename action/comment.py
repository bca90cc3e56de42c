"""Keeps one comment on a pull request up to date with a Markdown report.

Usage: comment.py REPORT

It reads TOKEN, PULL_REQUEST and PATHS, and the runner's GITHUB_API_URL, GITHUB_REPOSITORY,
GITHUB_WORKFLOW and GITHUB_JOB. A comment that cannot be written is a warning, since the check has
given its own result, and the token of a pull request from a fork may only read.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

PAGE_SIZE = 100
TIMEOUT_SECONDS = 30

NO_REPORT = "**rolllint could not run.** The log of the job says why.\n"


def call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)

    # A redirect must not take the token to another host.
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return json.load(response)


def marker() -> str:
    """Each job and each set of paths has a comment of its own."""
    parts = [os.environ.get(name, "") for name in ("GITHUB_WORKFLOW", "GITHUB_JOB", "PATHS")]
    digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
    return f"<!-- rolllint {digest[:16]} -->"


def comments(path: str) -> Iterator[Any]:
    for page in itertools.count(1):
        found = call("GET", f"{path}?per_page={PAGE_SIZE}&page={page}")
        yield from found
        if len(found) < PAGE_SIZE:
            return


def is_own(comment: Any) -> bool:
    """A person who quotes the marker keeps their comment."""
    author = comment["user"] or {}
    if author.get("type") == "Bot":
        return True

    try:
        return bool(call("GET", "/user")["login"] == author.get("login"))
    except HTTPError:
        # The token of a workflow belongs to no user.
        return False


def publish(report: str) -> None:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread = f"{issues}/{int(os.environ['PULL_REQUEST'])}/comments"
    body = f"{report}{marker()}"

    for comment in comments(thread):
        if comment["body"].rstrip().endswith(marker()) and is_own(comment):
            if comment["body"] != body:
                call("PATCH", f"{issues}/comments/{comment['id']}", {"body": body})
            return
    call("POST", thread, {"body": body})


def main() -> None:
    file = Path(sys.argv[1])
    report = file.read_text(encoding="utf-8") if file.is_file() else ""

    try:
        publish(report or NO_REPORT)
    except OSError as error:
        print(f"::warning::rolllint wrote no comment ({error}). It needs the permission `pull-requests: write`.")


if __name__ == "__main__":
    main()
