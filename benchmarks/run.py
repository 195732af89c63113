"""Time every feature: python benchmarks/run.py [SECTION ...]

Run it with the Python of an environment where ctxguard is installed with its extras, not in editable mode.
Syncing and the mirror stay on. git, restic and borg are timed too where they are installed.
"""

import argparse
import json
import os
import random
import runpy
import shutil
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from harness import GIT, ctxguard, forget_caches, forget_history, measure, once, report, usage

from contextguard import Workspace

COMMIT = f"{GIT} add -A && {GIT} commit -qm step"
SYNCED_COMMIT = COMMIT.replace("git ", "git -c core.fsync=all ")


class Bench:
    def __init__(self, scratch, generator):
        self.scratch, self.generator = scratch, generator
        self.rng, self.serial = random.Random(7), count()

    def workspace(self, size, *, saved=True):
        template = self.scratch / f"template-{size}"
        if not template.exists():
            self.generator["make"](size, template, 3)
        root = shutil.copytree(template, self.scratch / f"{size}-{next(self.serial)}")
        os.sync()
        if saved:
            Workspace(root).snapshot()
        return root

    def appender(self, root, path="memory/2026-04-05.md"):
        def append():
            with open(root / path, "a") as file:
                file.write(f"- Looked at ticket {next(self.serial)} again\n")

        return append

    def history(self, size, steps, *, git=False):
        root = self.workspace(size)
        workspace = Workspace(root)
        if git:
            once(f"git init -q && {COMMIT}", root)
        for number in range(steps):
            self.generator["step"](root, number % 2400, self.rng)
            workspace.snapshot()
            if git:
                once(COMMIT, root)
        return root

    def snapshots(self):
        for size in "SML":
            root = self.workspace(size, saved=False)
            first = measure(
                ctxguard("snapshot"), root, before=lambda root=root: forget_history(root), runs=5, memory=True
            )
            report(f"first snapshot, {size}", first)
            append = self.appender(root)
            ours = report(f"one-line snapshot, {size}", measure(ctxguard("snapshot"), root, before=append, runs=21))
            call = report(
                f"one-line snapshot, library, {size}", measure(Workspace(root).snapshot, before=append, runs=21)
            )
            if shutil.which("git"):

                def fresh(root=root):
                    once("rm -rf .git && git init -q", root)

                report("  git, first commit", measure(COMMIT, root, before=fresh, runs=3), ("ours", first))
                report("  git, one line", measure(COMMIT, root, before=append), ("our command", ours))
                report(
                    "  git, one line, core.fsync=all", measure(SYNCED_COMMIT, root, before=append), ("our call", call)
                )
            peers = {
                "borg": (
                    "borg init -e none {0}",
                    "borg create -e .git -e memory/.context-snapshots {0}::$(date +%s%N) .",
                ),
                "restic": ("restic init -r {0}", "restic backup -r {0} -e .git -e .context-snapshots ."),
            }
            for name, (create, save) in peers.items():
                if shutil.which(name):
                    once(f"{create} && {save}".format(f"{root}-{name}"), root)
                    report(
                        f"  {name}, one line",
                        measure(save.format(f"{root}-{name}"), root, before=append, runs=3),
                        ("ours", ours),
                    )

    def commands(self):
        """Each command on S, M and L, so that the growth with ten times the input can be read off."""
        earlier = {}
        for size in "SML":
            root = self.history(size, 5)
            append, runs = self.appender(root, "MEMORY.md"), 3 if size == "L" else 9
            export = root.with_suffix(".json")
            once(ctxguard("export", "-o", str(export)), root)
            work = {
                "list": (["list"], None),
                "show, one file": (["show", "latest", "MEMORY.md"], None),
                "diff": (["diff", "--snapshot", "latest~3"], None),
                "status": (["status"], None),
                "status, after an edit": (["status"], self.appender(root)),
                "status, no caches": (["status"], lambda root=root: forget_caches(root)),
                "rollback, one file": (["rollback", "--snapshot", "latest", "--files", "MEMORY.md"], append),
                "trace": (["trace", "port"], None),
                "record": (["record", "Looked at the queue"], None),
                "context": (["context"], None),
                "check": (["check"], None),
                "export": (["export"], None),
                "import": (["import", str(export)], None),
                "prune": (["prune", "--keep", "1", "--force"], lambda root=root: self._two_snapshots(root)),
            }
            for name, (arguments, before) in work.items():
                timing = measure(ctxguard(*arguments), root, before=before, runs=runs, memory=True)
                earlier[name] = report(f"{name}, {size}", timing, name in earlier and ("a tenth", earlier[name]))

            def leak(root=root):
                (root / "memory/leak.md").write_text("token: abcd1234efgh\n")

            timing = measure(ctxguard("redact", "--yes"), root, before=leak, runs=3, stdin=b"abcd1234efgh")
            earlier["redact"] = report(
                f"redact, {size}", timing, "redact" in earlier and ("a tenth", earlier["redact"])
            )

    def _two_snapshots(self, root):
        for _ in range(2):
            self.appender(root)()
            Workspace(root).snapshot()

    def loss(self):
        for size in "SML":
            root = self.workspace(size)

            def afresh(root=root):
                forget_caches(root)

            self.appender(root)()
            report(f"detect-loss, nothing removed, {size}", measure(ctxguard("detect-loss"), root, before=afresh))
            lines = (root / "MEMORY.md").read_text().splitlines()
            kept = [" ".join(line.split()[:12]) for line in lines if line.startswith("#") or self.rng.random() < 0.4]

            def compact(root=root, kept=kept):
                (root / "MEMORY.md").write_text("\n".join(kept) + "\n")

            compact()
            timing = measure(ctxguard("detect-loss"), root, before=afresh, runs=5, memory=True)
            report(f"detect-loss, after a compaction, {size}", timing)
            report(f"restore --dry-run, {size}", measure(ctxguard("restore", "--dry-run"), root, runs=5))
        root = self.workspace("S")
        awkward = {
            "a 65,000-character line": " ".join(lines)[:22_000].replace("#", "") * 3,
            "350 KB of repeated lines": "\n".join(self.rng.choice(lines[:12]) for _ in range(4500)),
        }
        for name, text in awkward.items():
            (root / "memory/awkward.md").write_text(text)
            Workspace(root).snapshot("pre-compaction")
            pieces = text.split("\n" if "\n" in text else " ")
            (root / "memory/awkward.md").write_text(
                ("\n" if "\n" in text else " ").join(each for each in pieces if self.rng.random() < 0.9)
            )
            report(
                f"detect-loss, {name}",
                measure(ctxguard("detect-loss"), root, before=lambda: forget_caches(root), runs=3),
            )
            report(f"diff, {name}", measure(ctxguard("diff"), root, runs=3))

    def histories(self):
        short, root = self.history("M", 1), self.history("M", 500, git=bool(shutil.which("git")))
        store = root / "memory/.context-snapshots"
        unaided = usage(store)[1]
        one = report("detect-loss again, 1 snapshot behind", measure(ctxguard("detect-loss"), short))
        report("detect-loss, 500 snapshots, no caches", measure(ctxguard("detect-loss"), root, runs=1))
        report("detect-loss again, 500 behind", measure(ctxguard("detect-loss"), root), ("one", one))
        longest = max((root / "MEMORY.md").read_text().splitlines(), key=len)
        for name, words in {"one fact": " ".join(longest.split()[-6:]), "a common phrase": "listens on port"}.items():
            ours = report(f"trace, {name}, 500 snapshots", measure(ctxguard("trace", words), root, runs=5))
            if shutil.which("git"):
                report("  git log -S", measure(["git", "log", "-S", words], root, runs=5), ("ours", ours))
        once(ctxguard("pack"), root)
        packed = usage(store)[0]
        print(f"store after 500 steps: {unaided / 1e6:.2f} MB of disk; {packed / 1e6:.2f} MB in bytes after `pack`")
        if shutil.which("git"):
            loose = usage(root / ".git")[1]
            once("git gc -q", root)
            collected = usage(root / ".git")[0]
            print(f"  git: {loose / 1e6:.2f} MB of disk (ours {unaided / loose:.2f}x); ", end="")
            print(f"{collected / 1e6:.2f} MB in bytes after gc (ours {packed / collected:.2f}x)")

    def long_histories(self):
        earlier = {}
        for steps in (100, 10_000):
            root = self.history("S", steps)
            report(f"first status, {steps:,} snapshots", measure(ctxguard("status"), root, runs=1))
            append = self.appender(root)
            work = {
                "status": (["status"], None),
                "status, after an edit": (["status"], append),
                "list --limit 20": (["list", "--limit", "20"], None),
                "snapshot": (["snapshot"], append),
            }
            for name, (arguments, before) in work.items():
                timing = measure(ctxguard(*arguments), root, before=before)
                earlier[name] = report(
                    f"{name}, {steps:,} snapshots", timing, name in earlier and ("100", earlier[name])
                )

    def dreams(self):
        earlier = None
        for share in (10, 1):
            root = self.workspace("M", saved=False)
            for number, log in enumerate(sorted((root / "memory").glob("*.md"))):
                if number % share:
                    log.unlink()
            memory = (root / "MEMORY.md").read_bytes()

            def reset(root=root, memory=memory):
                forget_history(root)
                shutil.rmtree(root / "memory/archive", ignore_errors=True)
                (root / "MEMORY.md").write_bytes(memory)

            timing = measure(ctxguard("dream"), root, before=reset, runs=3, memory=True)
            earlier = report(f"first dream, 1/{share} of M's logs", timing, earlier and ("a tenth", earlier))
        days = count(1)

        def new_day():
            text = "".join(self.generator["line"](self.rng) for _ in range(60))
            (root / f"memory/2026-05-{next(days):02}.md").write_text(text)

        report("a night's dream, M", measure(ctxguard("dream"), root, before=new_day, runs=7))
        report("benchmark", measure(ctxguard("benchmark"), root, runs=1))

    def always_on(self):
        root = self.workspace("M")

        def hook(event, path, before=None):
            payload = {"hook_event_name": event, "cwd": str(root), "tool_input": {"file_path": str(root / path)}}
            return measure(
                ctxguard("hook", "run", "claude-code"), root, before=before, stdin=json.dumps(payload).encode()
            )

        append = self.appender(root)
        report("hook, a source file", hook("PreToolUse", "main.py"))
        report("hook, markdown that is not memory", hook("PreToolUse", "README.md"))
        report("hook before a write, with a snapshot, M", hook("PreToolUse", "MEMORY.md", append))
        report("hook after an append, with a snapshot, M", hook("PostToolUse", "MEMORY.md", append))
        report(
            "hook after an append to MEMORY.md, M", hook("PostToolUse", "MEMORY.md", self.appender(root, "MEMORY.md"))
        )
        replace = lambda: self.generator["step"](root, 0, self.rng)  # noqa: E731
        report("hook after a line was replaced, M", hook("PostToolUse", "MEMORY.md", replace))
        report("auto-backup --run, M", measure(ctxguard("auto-backup", "--run"), root, before=append))
        if Path("/proc/self/stat").exists():
            with running(ctxguard("watch"), root) as (process, _):

                def ticks():
                    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))

                start = ticks()
                time.sleep(35)
                busy = (ticks() - start) / os.sysconf("SC_CLK_TCK") / 35
                resident = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
            print(f"watch, idle, M: {busy:.2%} of a core, {resident / 1e6:.0f} MB")

    def http(self):
        earlier = None
        for steps in (50, 5_000):
            root = self.history("S", steps)
            with running(ctxguard("serve", "--port", "0"), root, lines=2) as (_, banner):
                base, token = banner.split()[-1].split("?token=")

                def call(path, body=None, base=base, token=token):
                    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
                    urllib.request.urlopen(urllib.request.Request(f"{base}api/{path}", body, headers)).read()

                call("overview")
                timing = measure(lambda: call("overview"), runs=21)
                earlier = report(f"GET /api/overview, {steps:,} snapshots", timing, earlier and ("50", earlier))
                for path in ("changes/latest", "dreams/facts", "trace?text=port"):
                    report(f"GET /api/{path}, {steps:,} snapshots", measure(lambda path=path: call(path), runs=5))
                timing = measure(lambda: call("snapshots", b"{}"), before=self.appender(root))
                report(f"POST /api/snapshots, {steps:,} snapshots", timing)


@contextmanager
def running(command, root, lines=1):
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, "".join(process.stdout.readline() for _ in range(lines))
        finally:
            process.terminate()


def main():
    sections = ["snapshots", "commands", "loss", "histories", "long_histories", "dreams", "always_on", "http"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument(
        "--generator", default=Path(__file__).with_name("generator.py"), help="another workspace generator"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith(("XDG_", "CTXGUARD_"))]:
            del os.environ[name]
        os.environ.update(HOME=scratch, RESTIC_PASSWORD="benchmark", BORG_UNKNOWN_UNENCRYPTED_REPO_ACCESS_IS_OK="yes")
        bench = Bench(Path(scratch).resolve(), runpy.run_path(str(options.generator)))
        for section in options.sections or sections:
            print(f"\n# {section}")
            getattr(bench, section)()


if __name__ == "__main__":
    main()
