"""For the tests that run real schedulers and hosts: finding the program, and a model for it to talk to."""

import json
import os
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def program_named_by(variable, what):
    """The program's path, and a mark that skips without it. Read on import, before the environment is scrubbed."""
    path = os.environ.get(variable)
    return path and os.path.abspath(path), pytest.mark.skipif(not path, reason=f"set {variable} to the path of {what}")


def real_program(name):
    """A host's program, and a mark that skips unless run.sh started the tests."""
    path = os.environ.get("CTXGUARD_TEST_REAL_HOSTS") and shutil.which(name)
    return path, pytest.mark.skipif(not path, reason=f"tests/always_on/real/run.sh installs `{name}` and runs this")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class MockModel:
    """A loopback server that keeps each request, and streams the events that `answer` makes of it."""

    def __init__(self, answer):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append(request)
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in answer(request):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def take_prompts(self):
        """All that was sent since the last call, as text."""
        text = json.dumps(self.requests)
        self.requests.clear()
        return text
