import os

import pytest
from hypothesis import HealthCheck, settings

from tests.folder import Folder

# What could lead a test to the machine's own settings, memory or model endpoints.
PERSONAL_PREFIXES = ("CTXGUARD_", "OPENCLAW_", "CLAUDE", "HERMES_", "GROQ_", "OPENAI_", "OLLAMA_", "ANTHROPIC_", "XDG_")
PERSONAL_NAMES = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "COMPRESSOR")

RELAXED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=30, derandomize=True, **RELAXED)
settings.register_profile("long", max_examples=2000, **RELAXED)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in a scratch home, with a `crontab` that refuses to reach the real one."""
    for name in [name for name in os.environ if name.startswith(PERSONAL_PREFIXES) or name in PERSONAL_NAMES]:
        monkeypatch.delenv(name)
    home = tmp_path.resolve() / "home"
    (home / "bin").mkdir(parents=True)
    (home / "bin/crontab").write_text('#!/bin/sh\necho "no crontab for tester" >&2\nexit 1\n')
    (home / "bin/crontab").chmod(0o755)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CTXGUARD_DEBUG", "1")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path.resolve() / "workspace")
