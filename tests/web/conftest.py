import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from contextguard.web.app import create_app
from tests.folder import CTXGUARD
from tests.web.model import running_model
from tests.web.support import MEMORY, REDIS, TOKEN, Served, Tab

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# That channel drives an ordinary Firefox, over WebDriver BiDi. From 1.65, Playwright needs more than its ESR has.
LAUNCH_OPTIONS = {"chromium": {"args": QUIET_CHROMIUM}, "firefox": {"channel": "moz-firefox"}}


@pytest.fixture
def lossy(folder):
    """A workspace whose second snapshot lost one fact and gained another."""
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot("whole")
    folder.write("MEMORY.md", MEMORY.replace(f"- {REDIS}\n", "") + "- The courier collects parcels at 15:30\n")
    folder.workspace.snapshot()
    return folder


@pytest.fixture
def api(folder, home):
    """A client with the token, for an application in this process."""
    app = create_app(str(folder.root), None, token=TOKEN, address="127.0.0.1", env_file=home / ".env")
    with TestClient(app, base_url="http://127.0.0.1:8000", headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        yield client


@pytest.fixture
def serve(folder, home):
    """Starts `ctxguard serve` on a free port, in the home folder."""
    with ExitStack() as stack:

        def start(*options, env=None, root=folder.root, port=0):
            command = [*CTXGUARD, "-C", str(root), *options, "serve", "--port", str(port)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=os.environ | (env or {}), **pipes))
            stack.callback(process.kill)
            served = Served(process)
            stack.callback(served.api.close)
            return served

        yield start


@pytest.fixture
def model(monkeypatch):
    """A loopback endpoint, named in the environment."""
    with running_model() as model:
        monkeypatch.setenv("CTXGUARD_LLM_URL", model.url)
        monkeypatch.setenv("CTXGUARD_LLM_MODEL", "forgetful")
        yield model


# Not for the whole session: while Playwright runs, no other test in the process can start an event loop.
@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    name = request.param
    if not (program := shutil.which(name)):
        assert not os.environ.get("CTXGUARD_TEST_REQUIRE_BROWSER"), f"No `{name}` on PATH."
        pytest.skip(f"There is no `{name}` on PATH.")
    expect.set_options(timeout=30_000)
    env = os.environ | {"HOME": str(tmp_path_factory.mktemp(name))}
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=program, env=env, **LAUNCH_OPTIONS[name])
        yield browser
        browser.close()


@pytest.fixture
def tab(browser, serve):
    """Every test with a tab also shows that its pages ask no other host, and that no script fails."""
    with browser.new_context() as context:
        tab = Tab(context.new_page(), serve)
        yield tab
    assert [url for url in tab.requests if not url.startswith((f"{tab.served.origin}/", "data:"))] == []
    assert tab.errors == []
