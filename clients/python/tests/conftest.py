"""The tests use a real `signoff serve`: the binary that SIGNOFF_BIN names, or the one on the PATH."""

import contextlib
import http.client
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from signoff import Signoff
from signoff._threads import spawn

TESTS = Path(__file__).parent
CHECKOUT = TESTS.resolve().parents[2]
BINARY = os.environ.get("SIGNOFF_BIN", "signoff")

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")


def eventually(probe):
    give_up = time.monotonic() + 45
    while not (found := probe()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.03)
    return found


def send(address, method, path, body, headers):
    with contextlib.closing(http.client.HTTPConnection(address, timeout=90)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()


class Server:
    def __init__(self, folder, config):
        self.env = os.environ | {"SIGNOFF_DB": str(folder / "ledger.db"), "SIGNOFF_CONFIG": str(config)}
        self.env.pop("SIGNOFF_TOKEN", None)
        self.approver = self.token("ann", "approver")
        command = [BINARY, "serve", "--json", "--listen", "127.0.0.1:0"]
        with (folder / "serve.log").open("w") as log:
            self.process = subprocess.Popen(
                command, env=self.env, stdout=subprocess.PIPE, stderr=log, text=True
            )
        started = ""
        while not started.rstrip().endswith("}"):
            started += self.process.stdout.readline() or pytest.fail("the server did not start")
        self.address = json.loads(started)["listen"]
        self.url = "http://" + self.address
        self.names = (f"agent{n}" for n in itertools.count())

    def token(self, name, role):
        command = [BINARY, "token", "create", name, "--role", role]
        return subprocess.run(
            command, env=self.env, stdout=subprocess.PIPE, text=True, check=True
        ).stdout.strip()

    def close(self):
        self.process.terminate()
        self.process.communicate()


class Inbox:
    """One test's agent token, and a person who decides its calls."""

    def __init__(self, server):
        self.server = server
        self.token = server.token(next(server.names), "agent")

    def request(self, path, body=None, token=None, expect=200):
        headers = {"Authorization": "Bearer " + (token or self.server.approver)}
        status, content = send(self.server.address, "GET" if body is None else "POST", path, body, headers)
        assert status == expect, content
        return json.loads(content, parse_float=Decimal)

    def calls(self):
        return self.request("/v1/calls", token=self.token)["items"]

    def states(self):
        return [call["state"] for call in self.calls()]

    def first(self, state):
        return eventually(lambda: [call for call in self.calls() if call["state"] == state])[0]

    def act(self, action, state="pending", **body):
        return self.request(f"/v1/calls/{self.first(state)['id']}/{action}", json.dumps(body))

    def edit(self, args, expect=200):
        """Approves with the arguments in a JSON text, which keeps their numbers as written."""
        self.request(f"/v1/calls/{self.first('pending')['id']}/approve", f'{{"args": {args}}}', expect=expect)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("server"), TESTS / "signoff.yaml")) as server:
        yield server


@pytest.fixture
def inbox(server, monkeypatch, tmp_path):
    inbox = Inbox(server)
    monkeypatch.setenv("SIGNOFF_URL", server.url)
    monkeypatch.setenv("SIGNOFF_TOKEN", inbox.token)
    monkeypatch.chdir(tmp_path)
    return inbox


@pytest.fixture
def so(inbox):
    return Signoff()


@pytest.fixture
def background():
    """Starts a function in a thread that, if it hangs, cannot keep the tests from ending."""
    return lambda function, *args, **kwargs: spawn(lambda: function(*args, **kwargs))


@pytest.fixture(autouse=True)
def deadline():
    """A gated call waits without limit, so a fault would otherwise hang the tests."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.alarm(180)
    yield
    signal.alarm(0)


class Programs:
    """Runs Python programs, and ends those that a test leaves behind."""

    def __init__(self):
        self.started = []

    def start(self, program, *args, **env):
        command = [sys.executable, str(program), *args]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, env=os.environ | env, **pipes))
        return self.started[-1]

    def finish(self, process, status=0):
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        return output.strip()

    def run(self, program, *args, status=0, **env):
        return self.finish(self.start(program, *args, **env), status)


@pytest.fixture
def programs():
    programs = Programs()
    yield programs
    for process in programs.started:
        process.kill()
        process.wait()


class Relay(ThreadingHTTPServer):
    """Stands between the client and the server.

    `faults` maps the last part of a path to what befalls its next requests: a status to answer
    with, "drop" to hang up, "lose" to hang up after the server has acted, or a function to call first.
    """

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.upstream, self.faults, self.seen = upstream, {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"


class RelayHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        step = self.path.partition("?")[0].rpartition("/")[2]
        step = "get" if step.startswith("call_") else step
        self.server.seen.append((step, json.loads(body or "null")))
        fault = self.server.faults[step].pop(0) if self.server.faults.get(step) else None
        if fault == "drop":
            return
        if callable(fault):
            fault()
        if isinstance(fault, int):
            status, content = fault, json.dumps({"detail": self.headers["Authorization"]}).encode()
        else:
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            status, content = send(self.server.upstream, self.command, self.path, body, headers)
        if fault == "lose":
            return
        self.send_response(status)
        self.send_header("Location", self.server.url + "/elsewhere")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def relay(inbox):
    with Relay(inbox.server.address) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        yield relay
        relay.shutdown()
