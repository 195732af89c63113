import re
import signal
import socket
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.web.support import BACKUPS, MEMORY, REDIS


def test_each_start_prints_a_loopback_link_with_a_new_token(serve, lossy):
    first, second = serve(), serve()
    assert first.origin.startswith("http://127.0.0.1:")
    assert first.token != second.token
    assert len(first.token) >= 32
    assert first.api.get("/api/overview").status_code == 200
    assert first.api.get(f"{second.origin}/api/overview").status_code == 401


def test_the_token_may_come_from_the_environment_but_not_from_a_dotenv_file(serve, lossy, home):
    (home / ".env").write_text("CTXGUARD_TOKEN=from-the-file\n")
    assert serve().token != "from-the-file"
    served = serve(env={"CTXGUARD_TOKEN": "a&b+c#d"})
    assert (served.token, served.api.get("/api/overview").status_code) == ("a&b+c#d", 200)


def test_a_start_that_cannot_work_names_the_cause(lossy):
    assert "CTXGUARD_TOKEN" in lossy.run("serve", "--port", 0, code=2, env={"CTXGUARD_TOKEN": "two words"}).stderr
    assert "not an address" in lossy.run("serve", "--host", "", "--port", 0, code=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in lossy.run("serve", "--port", taken.getsockname()[1], code=2).stderr


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_stopping_is_quiet_waits_for_no_model_and_deletes_the_live_workspaces(
    serve, lossy, model, tmp_path, interruption
):
    (scratch := tmp_path / "scratch").mkdir()
    served = serve(env={"TMPDIR": str(scratch)})
    served.api.get(served.link)
    served.api.post("/api/live/start")
    model.awake.clear()
    with ThreadPoolExecutor(1) as pool:
        step = pool.submit(served.api.post, "/api/live/evaluate")
        while not (model.keys or step.done()):
            time.sleep(0.05)
        assert len(list(scratch.iterdir())) == 2
        served.process.send_signal(interruption)
        assert (served.process.stdout.read(), served.process.wait()) == ("", 0)
    assert list(scratch.iterdir()) == []


def test_a_client_that_sends_megabytes_still_gets_the_reason(serve, lossy):
    served = serve()
    request = urllib.request.Request(f"{served.origin}/api/record", b"a" * 20_000_000, dict(served.api.headers))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    with refusal.value as response:
        assert (response.status, b"larger than" in response.read()) == (413, True)


def test_every_route_uses_the_host_named_on_the_command_line(serve, folder):
    folder.write("USER.md", "- Runs a bookshop\n")
    api = serve("--host", "nanobot").api
    api.post("/api/record", json={"content": BACKUPS})
    api.post("/api/dream")
    assert BACKUPS in folder.read("memory/MEMORY.md")


def test_the_command_line_and_the_server_see_each_others_work(serve, lossy):
    api = serve().api
    [finding] = api.get("/api/losses").json()["findings"]
    lossy.run("restore", finding["id"])
    assert api.get("/api/overview").json()["status"]["open_losses"] == 0
    api.post("/api/snapshots/rollback", json={"snapshot": "whole"})
    assert lossy.json("list")["snapshots"][0]["reason"] == "rollback"
    assert lossy.read("MEMORY.md") == MEMORY


def test_the_command_line_and_the_server_write_at_once_and_lose_nothing(serve, lossy):
    api = serve().api
    facts = {name: f"Rule: send {name} orders to depot {410 + n}" for n, name in enumerate(["atlas", "comic", "novel"])}
    rules = {
        name: f"Rule: never discount a {name} by over {20 + n}%" for n, name in enumerate(["diary", "poster", "globe"])
    }

    def by_command(name):
        lossy.run("record", facts[name])
        lossy.run("snapshot", "--tag", name)
        lossy.run("dream")

    def by_server(name, commands):
        api.post("/api/entries", json={"content": rules[name]}).raise_for_status()
        api.post("/api/snapshots", json={"tag": name}).raise_for_status()
        while True:
            api.post("/api/dreams", json={}).raise_for_status()
            api.get("/api/overview").raise_for_status()
            if all(command.done() for command in commands):
                return

    with ThreadPoolExecutor(6) as pool:
        commands = [pool.submit(by_command, name) for name in facts]
        for work in [*commands, *[pool.submit(by_server, name, commands) for name in rules]]:
            work.result()
    memory = lossy.read("MEMORY.md")
    assert [memory.count(fact) for fact in (facts | rules).values()] == [1] * 6
    assert {tag for snapshot in lossy.workspace.list() for tag in snapshot.tags} >= (facts | rules).keys()
    assert [finding.text for finding in lossy.workspace.detect_loss().lost] == [REDIS]
    lossy.run("check")


def test_the_manual_lists_every_route(api):
    manual = (Path(__file__).parents[2] / "docs/dashboard.md").read_text()
    paths = api.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"(?m)^\| `((?:GET|POST) /api/[^`]+)`", manual)) == routes
