"""Real workspaces, each from its git repository. Only a clone is touched, and none of its text is printed."""

from functools import partial

from faces import after_a_removal, requests, tools
from harness import STORE, ctxguard, forget_history, measure, once, report, usage

from contextguard import Workspace


def real(bench, repository):
    root = bench.scratch / "clone"
    once(["git", "clone", "-q", repository, root])
    for name, timing in _rows(bench, root):
        report(name, timing)


def _rows(bench, root):
    def timed(*arguments, runs=5, **options):
        return measure(ctxguard(*arguments), root, runs=runs, **options)

    yield "import, without its summary", timed("import", ".", "--json", before=partial(forget_history, root), runs=1)
    yield "detect-loss --all, no index", timed("detect-loss", "--all", runs=1, memory=True)
    workspace = Workspace(root)
    last, indexed = workspace.snapshot().snapshot, usage(root / STORE)[1]
    print(f"{last.number:,} snapshots; {last.file_count:,} files and {last.size / 1e6:.2f} MB now;", end=" ")
    print(f"{indexed / 1e6:.2f} MB of disk with the index")
    files = [*root.glob("MEMORY.md"), *sorted(root.glob("memory/*.md"), key=lambda file: -file.stat().st_size)]
    if not files:
        raise ValueError("The repository has neither MEMORY.md nor memory/ at its top.")
    path = str(files[0].relative_to(root))
    append, longest = bench.appender(root, path), max(files[0].read_text(errors="replace").splitlines(), key=len)
    yield "detect-loss --all", timed("detect-loss", "--all")
    yield "status", timed("status")
    yield "trace, one line", timed("trace", "--", longest[:200])
    yield "trace, a common word", timed("trace", "memory")
    yield "blame", timed("blame", path)
    yield "lint", timed("lint")
    yield "dream --dry-run", timed("dream", "--dry-run", memory=True)
    yield "one-line snapshot", timed("snapshot", before=append)
    yield "hook after a removed line", after_a_removal(bench, root, path)
    yield from tools(root, append)
    yield from requests(root, edit=append)
    once(ctxguard("snapshot", "--tag", "pre-compaction"), root)
    yield "detect-loss after a compaction", timed("detect-loss", before=bench.compactor(root, path), memory=True)
    yield "restore --dry-run", timed("restore", "--dry-run")
