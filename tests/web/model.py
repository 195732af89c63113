"""An OpenAI-compatible endpoint on loopback, with a forgetful stand-in for a model."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


def words_of(text):
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{4,}", text.lower())}


def reply_to(prompt, digest):
    """A summary keeps the first four lines. A question gets the line that shares most words with it."""
    quoted, _, question = prompt.partition("\n\nQuestion: ")
    lines = quoted.splitlines()[1:-1]
    if not question:
        return digest or "\n".join(lines[:4])
    return max(lines, key=lambda line: len(words_of(line) & words_of(question)))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        self.server.awake.wait()
        content = reply_to(request["messages"][-1]["content"], self.server.digest)
        choice = {"message": {"content": content}, "finish_reason": "stop"}
        reply = {"choices": [choice]} if self.server.status == 200 else {"error": "the key is not valid"}
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_model():
    """The server has a `url`, a `status` to answer with, and in `keys` each request's Authorization header.

    It hangs while `awake` is cleared, and a `digest` takes the place of its summaries.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.status, server.keys = f"http://127.0.0.1:{server.server_port}/v1", 200, []
        server.digest, server.awake = None, Event()
        server.awake.set()
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.awake.set()
            server.shutdown()
