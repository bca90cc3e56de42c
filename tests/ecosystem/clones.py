"""Runs rolllint on one commit of a cloned repository, as a team's first run would be."""

from __future__ import annotations

import csv
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, str]
TIME_LIMIT = 600
MEDIA = re.compile(r"\.(png|jpe?g|gif|webp|svg|ico|pdf|zip|jar|mp[34]|woff2?|ttf|wasm)$", re.IGNORECASE)


@dataclass
class Run:
    exit: int
    report: dict[str, Any]

    def all(self, field: str) -> list[dict[str, Any]]:
        return list(self.report.get(field, []))

    def errors_and_warnings(self) -> list[dict[str, Any]]:
        return [finding for finding in self.all("findings") if finding["severity"] != "note"]


def rows_of(table: Path, only: str) -> list[Row]:
    with table.open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if re.search(only, row["repository"])]


def git_folder(clones: Path, repository: str) -> Path | None:
    folder = clones / repository.replace("/", "+")
    for candidate in (folder / ".git", folder / "repo", folder):
        if (candidate / "HEAD").is_file():
            return candidate
    return None


def write_files(clone: Path, revision: str, tree: Path) -> bool:
    """Writes the files from git's objects, since a checkout would run the filters that a repository names."""
    git = ["git", "--git-dir", str(clone)]
    listing = subprocess.run([*git, "ls-tree", "-rz", revision], check=False, capture_output=True)
    if listing.returncode != 0:
        return False

    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as objects:
        assert objects.stdin and objects.stdout
        for entry in listing.stdout.split(b"\0")[:-1]:
            header, name = entry.split(b"\t", 1)
            mode, kind, digest = header.split()
            path = tree / os.fsdecode(name)
            if kind != b"blob":
                continue

            # A generator may list an image, so it has to be there. What is in it does not matter.
            path.parent.mkdir(parents=True, exist_ok=True)
            if MEDIA.search(path.name):
                path.touch()
                continue

            objects.stdin.write(digest + b"\n")
            objects.stdin.flush()
            size = objects.stdout.readline().split()[-1]
            if size == b"missing":
                continue
            content = objects.stdout.read(int(size) + 1)[:-1]

            if mode == b"120000":
                path.symlink_to(os.fsdecode(content))
            else:
                path.write_bytes(content)
    return True


def write_checkout(clones: Path, repository: str, revision: str, tree: Path) -> bool:
    clone = git_folder(clones, repository)
    if clone is None or not write_files(clone, revision, tree):
        return False

    # A GitOps repository names itself as a source, and rolllint knows it by its remote.
    subprocess.run(["git", "init", "--quiet", tree], check=True)
    subprocess.run(["git", "-C", tree, "remote", "add", "origin", f"https://github.com/{repository}.git"], check=True)
    return True


@contextmanager
def checkout(clones: Path, repository: str, revision: str) -> Iterator[Path | None]:
    """Gives None if the clone or the commit is not there."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        yield tree if write_checkout(clones, repository, revision, tree) else None


def check(binary: Path, tree: Path, *arguments: str) -> Run:
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            ["timeout", str(TIME_LIMIT), binary.resolve(), "check", ".", "--format", "json", *arguments],
            check=False,
            cwd=tree,
            env={**os.environ, "KUBECONFIG": os.devnull, "XDG_CACHE_HOME": cache},
            capture_output=True,
            text=True,
        )
    return Run(done.returncode, json.loads(done.stdout or "{}"))
