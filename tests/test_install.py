"""The package as users get it: built, installed elsewhere, and run outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def as_wheel(source):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", source / "dist", source], check=True)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    commit = "git init -q && git add -A && git -c user.name=test -c user.email=test@example.org commit -qm source"
    subprocess.run(commit, shell=True, cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_does_the_main_job(folder, tmp_path, package):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "contextguard", source / "contextguard")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package(source)], check=True)

    def files_in(base):
        return {path.relative_to(base) for path in base.glob("contextguard/**/*.*") if path.suffix != ".pyc"}

    assert files_in(site) == files_in(ROOT)

    def ctxguard(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run([site / "bin/ctxguard", *arguments], cwd=folder.root, env=environment).returncode

    folder.write("MEMORY.md", "- Redis listens on port 6391\n")
    assert ctxguard("snapshot", "--tag", "pre-compaction") == 0
    folder.write("MEMORY.md", "")
    assert ctxguard("detect-loss") == 1
    assert ctxguard("rollback", "--snapshot", "pre-compaction") == 0
    assert folder.read("MEMORY.md") == "- Redis listens on port 6391\n"
