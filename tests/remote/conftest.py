"""Remotes to test against: a folder, the same through rclone, and a bucket on a real S3 server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import ExitStack

import pytest

from tests.remote.target import Target

KEYS = {"accessKey": "test-access", "secretKey": "test-secret"}


def require(program):
    """CI names what it has installed, and then a missing program is a failure."""
    if not shutil.which(program):
        missing = (
            pytest.fail if program in os.environ.get("CTXGUARD_TEST_REQUIRE_PROGRAMS", "").split() else pytest.skip
        )
        missing(f"{program} is not installed; .ci/run shows how to get it")


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    """SeaweedFS, listening on 127.0.0.1 only."""
    require("weed")
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "test", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as held:
        ports = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    options = ports | {"dir": folder, "ip": "127.0.0.1", "s3.config": folder / "s3.json", "s3.port.iceberg": 0}
    options |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 16, "volume.minFreeSpace": 0, "volume.max": 99}
    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + 90
            while not _is_listening(ports["s3.port"]):
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.2)
            yield ports["s3.port"]
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def rclone_config(tmp_path, monkeypatch):
    """Writes a config that has only our own remotes, with their keys spelled out."""
    require("rclone")
    for name in [
        name for name in os.environ if name.upper().startswith(("AWS_", "RCLONE_")) or "proxy" in name.lower()
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RCLONE_CONFIG", str(path := tmp_path / "rclone.conf"))

    def write(port=None):
        s3 = (
            f"[s3]\ntype = s3\nprovider = SeaweedFS\nenv_auth = false\nendpoint = http://127.0.0.1:{port}\n"
            f"access_key_id = {KEYS['accessKey']}\nsecret_access_key = {KEYS['secretKey']}\n"
        )
        path.write_text("[disk]\ntype = local\n" + (s3 if port else ""))

    return write


@pytest.fixture
def target(request, tmp_path):
    """A plain folder, unless the test is marked with `every_target`."""
    kind, key = getattr(request, "param", "folder"), tmp_path / "safe/remote.key"
    if kind == "folder":
        return Target(str(tmp_path / "remote"), key)
    request.getfixturevalue("rclone_config")(request.getfixturevalue("s3_port") if kind == "s3" else None)
    return Target(f"rclone:s3:memory/{uuid.uuid4().hex}" if kind == "s3" else f"rclone:disk:{tmp_path}/remote", key)
