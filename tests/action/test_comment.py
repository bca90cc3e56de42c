"""Runs the action's comment script against a stand-in for GitHub's API on loopback."""

import json
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

SCRIPT = Path(__file__).parents[2] / "action" / "comment.py"
BOT = {"type": "Bot", "login": "github-actions[bot]"}
PERSON = {"type": "User", "login": "reviewer"}


class Api(BaseHTTPRequestHandler):
    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def sent(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/repos/owner/shop/issues/7/comments":
            return self.answer(403, {})

        size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
        self.answer(200, self.server.comments[(page - 1) * size : page * size])

    def do_POST(self):
        body = self.sent()
        if self.headers["Authorization"] != "Bearer may-write":
            return self.answer(403, {})

        self.server.comments.append({"id": len(self.server.comments), "user": BOT, "body": body})
        self.answer(201, {})

    def do_PATCH(self):
        number = int(self.path.removeprefix("/repos/owner/shop/issues/comments/"))
        self.server.comments[number]["body"] = self.sent()
        self.answer(200, {})

    def log_message(self, *_):
        pass


class Comment(unittest.TestCase):
    def setUp(self):
        self.server = HTTPServer(("127.0.0.1", 0), Api)
        self.comments = self.server.comments = []
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)

    def publish(self, report, **variables):
        environment = {
            "GITHUB_API_URL": f"http://127.0.0.1:{self.server.server_port}",
            "GITHUB_REPOSITORY": "owner/shop",
            "PULL_REQUEST": "7",
            "TOKEN": "may-write",
            **variables,
        }
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "report.md"
            file.write_text(report, encoding="utf-8")
            command = [sys.executable, "-I", SCRIPT, file]
            return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    def first_lines(self):
        return [comment["body"].splitlines()[0] for comment in self.comments]

    def test_a_second_run_updates_the_first_comment(self):
        self.publish("failed → once\n")
        self.publish("passed\n")

        self.assertEqual(self.first_lines(), ["passed"])

    def test_the_comment_is_found_on_a_later_page(self):
        self.comments += [{"id": number, "user": PERSON, "body": "Fine."} for number in range(230)]
        self.publish("failed\n")
        self.publish("passed\n")

        self.assertEqual(self.first_lines()[230:], ["passed"])

    def test_a_copy_by_a_person_is_left_alone(self):
        self.publish("failed\n")
        self.comments[0]["user"] = PERSON
        self.publish("passed\n")

        self.assertEqual(self.first_lines(), ["failed", "passed"])

    def test_other_paths_have_their_own_comment(self):
        self.publish("staging\n", PATHS="staging")
        self.publish("production\n", PATHS="production")

        self.assertEqual(self.first_lines(), ["staging", "production"])

    def test_a_run_with_no_report_replaces_the_stale_verdict(self):
        self.publish("passed\n")
        self.publish("")

        self.assertIn("could not run", self.first_lines()[0])

    def test_a_token_that_may_only_read_gives_a_warning(self):
        log = self.publish("failed\n", TOKEN="may-read")

        self.assertIn("::warning::rolllint wrote no comment (HTTP Error 403", log)
        self.assertEqual(self.comments, [])
