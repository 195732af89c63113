"""What a long history costs, in time and on disk."""

from collections import Counter

from faces import requests
from harness import STORE, Growth, ctxguard, forget_caches, measure, once, report, usage

DETECT, STATUS = ctxguard("detect-loss"), ctxguard("status")


def history(bench):
    steps = bench.scaled(500)
    short, root = bench.history(bench.medium, 1), bench.history(bench.medium, steps, git=True)
    size, bare = f"{steps} snapshots of {bench.medium}", usage(root / STORE)[1]
    once(DETECT, short)
    one = report("detect-loss again, 1 snapshot behind", measure(DETECT, short))
    report(f"detect-loss, no index, {size}", measure(DETECT, root, runs=1, memory=True))
    report(f"detect-loss again, {size}", measure(DETECT, root), ("one", one))
    once(STATUS, root)
    indexed = usage(root / STORE)[1]
    longest = max((root / "MEMORY.md").read_text().splitlines(), key=len)
    for name, words in {
        "a rare phrase": " ".join(longest.split()[-6:]),
        "a common phrase": _commonest_phrase(root),
    }.items():
        git = report(f"git log -S, {name}", measure(["git", "log", "-S", words], root, runs=7))
        report(f"trace, {name}, {size}", measure(ctxguard("trace", words), root, runs=7), ("git", git))
        report("  every event, as JSON", measure(ctxguard("trace", "--json", words), root, runs=3), ("git", git))
    git = report("git blame", measure(["git", "blame", "MEMORY.md"], root, runs=5))
    report(f"blame, {size}", measure(ctxguard("blame", "MEMORY.md"), root, runs=5), ("git", git))
    loose = usage(root / ".git")[1]
    once(ctxguard("pack"), root)
    once("git gc -q", root)
    for name, ours, theirs in [
        ("disk space, no index", bare, loose),
        ("disk space, with the index warm", indexed, loose),
        ("bytes after `pack` and `git gc`", usage(root / STORE)[0], usage(root / ".git")[0]),
    ]:
        print(f"{name}, {size}: {ours / 1e6:.2f} MB, {ours / theirs:.2f}x git's {theirs / 1e6:.2f} MB")


def _commonest_phrase(root):
    words = (root / "MEMORY.md").read_text().split()
    phrases = Counter(" ".join(words[at - 2 : at + 1]) for at, word in enumerate(words) if word == "port")
    return max(phrases, key=phrases.get)


def long_history(bench):
    """Nearly every step leaves an open loss."""
    growth = Growth()
    for steps in (100, 10_000):
        root = bench.history("S", bench.scaled(steps))
        for name, timing in _on_history(bench, root):
            growth.report(name, f"{bench.scaled(steps):,} snapshots", timing)


def _on_history(bench, root):
    append = bench.appender(root)
    forget_caches(root)
    yield "status, no cache", measure(STATUS, root, runs=1, memory=True)
    yield "status", measure(STATUS, root, runs=7)
    yield "status after an edit", measure(STATUS, root, before=append)
    yield "list --limit 20", measure(ctxguard("list", "--limit", "20"), root, runs=7)
    yield "trace, a common word", measure(ctxguard("trace", "port"), root, runs=3)
    yield "trace, a word that is nowhere", measure(ctxguard("trace", "zeppelin"), root, runs=3)
    yield from requests(root, ["overview", "inbox"])
    yield "accepting every loss", measure(ctxguard("detect-loss", "--all", "--accept"), root, runs=1, memory=True)
    once(STATUS, root)
    yield "status after an edit, all losses accepted", measure(STATUS, root, before=append)
    yield "snapshot", measure(ctxguard("snapshot"), root, before=append)
