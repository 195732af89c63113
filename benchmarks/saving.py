"""Snapshots beside git, borg and restic, and each command as the workspace grows."""

import shutil
from functools import partial

from harness import COMMIT, Growth, ctxguard, forget_history, measure, once, report

from contextguard import Workspace

SYNCED_COMMIT = COMMIT.replace("git ", "git -c core.fsync=all ")
PEERS = {
    "borg": ("borg init -e none {0}", "borg create -e .git -e memory/.context-snapshots {0}::$(date +%s%N) ."),
    "restic": ("restic init -r {0}", "restic backup -r {0} -e .git -e .context-snapshots ."),
}


def snapshots(bench):
    for size in bench.sizes:
        root = bench.workspace(size, saved=False)
        snapshot, append = ctxguard("snapshot"), bench.appender(root)
        first = measure(snapshot, root, before=partial(forget_history, root), runs=5, memory=True)
        report(f"first snapshot, {size}", first)
        ours = report(f"one-line snapshot, {size}", measure(snapshot, root, before=append, runs=21))
        call = report(f"one-line snapshot, library, {size}", measure(Workspace(root).snapshot, before=append, runs=21))
        fresh = partial(once, "rm -rf .git && git init -q", root)
        report("  git, first commit", measure(COMMIT, root, before=fresh, runs=3), ("ours", first))
        report("  git, one line", measure(COMMIT, root, before=append), ("our command", ours))
        report("  git, one line, core.fsync=all", measure(SYNCED_COMMIT, root, before=append), ("our call", call))
        for name, (create, save) in PEERS.items():
            if shutil.which(name):
                once(f"{create} && {save}".format(f"{root}-{name}"), root)
                timing = measure(save.format(f"{root}-{name}"), root, before=append, runs=3)
                report(f"  {name}, one line", timing, ("ours", ours))


def commands(bench):
    growth = Growth()
    for size in bench.sizes:
        for name, timing in _commands(bench, bench.history(size, 5)):
            growth.report(name, size, timing)


def _commands(bench, root):
    append, export = bench.appender(root), root.with_suffix(".json")
    once(ctxguard("export", "-o", str(export)), root)

    def two_snapshots():
        for _ in range(2):
            append()
            Workspace(root).snapshot()

    def leak():
        (root / "memory/leak.md").write_text("token: abcd1234efgh\n")

    yield "status, no index", measure(ctxguard("status"), root, runs=1, memory=True)
    work = {
        "status": (["status"], None),
        "status, after an edit": (["status"], append),
        "list": (["list"], None),
        "show, one file": (["show", "latest", "MEMORY.md"], None),
        "diff": (["diff", "--snapshot", "latest~3"], None),
        "blame": (["blame", "MEMORY.md"], None),
        "trace, a common word": (["trace", "port"], None),
        "trace, a word that is nowhere": (["trace", "zeppelin"], None),
        "lint": (["lint"], None),
        "rollback, one file": (
            ["rollback", "--snapshot", "latest", "--files", "MEMORY.md"],
            bench.appender(root, "MEMORY.md"),
        ),
        "record": (["record", "Looked at the queue"], None),
        "context": (["context"], None),
        "check": (["check"], None),
        "export": (["export"], None),
        "import, an export that it has": (["import", str(export)], None),
        "prune": (["prune", "--keep", "1", "--force"], two_snapshots),
    }
    for name, (arguments, before) in work.items():
        yield name, measure(ctxguard(*arguments), root, before=before, runs=5, memory=True)
    yield "redact", measure(ctxguard("redact", "--yes"), root, before=leak, runs=3, stdin=b"abcd1234efgh")
