"""An OpenAI-compatible endpoint on loopback that answers as the test tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    def quoted(self, name):
        return re.findall(rf"(?s)<{name}-([a-z]+)[^>]*>\n(.*?)\n</{name}-\1>", self.prompt)


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


SILENCE, TRICKLE = object(), object()


def completion(text, finish="stop", **fields):
    return Reply({"choices": [{"message": {"content": text}, "finish_reason": finish}], **fields})


def plan(*items):
    return json.dumps({"items": items})


def plan_for(prompt):
    """What a faithful model answers: every bullet of the logs, under a heading of its own."""
    bullets = re.findall(r"(?m)^(L\d+)\| - (.*)", prompt)
    return plan(*({"op": "add", "under": "Notes", "text": text, "sources": [label]} for label, text in bullets))


def merging(request):
    return completion(plan_for(request.prompt))


class ModelServer(ThreadingHTTPServer):
    """`script` holds the answers in turn, and the last one repeats. An answer may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.closing = [merging], [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer(Reply({"data": [{"id": "small-2"}, {"id": "large-2"}]}))

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request := Request(self.path, dict(self.headers), body))
        reply = server.script.pop(0) if server.script[1:] else server.script[0]
        if reply is SILENCE:
            server.closing.wait()
        elif reply is TRICKLE:
            self.send_response(200)
            self.end_headers()
            while not server.closing.wait(0.02):
                self.wfile.write(b" ")
        else:
            self.answer(reply(request) if callable(reply) else reply)

    def answer(self, reply):
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in (*reply.headers, ("Content-Length", len(data))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
