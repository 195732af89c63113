"""Finding losses, putting them back, and dreaming."""

import shutil
from functools import partial
from itertools import count

from faces import after_a_removal, open_review
from harness import Growth, ctxguard, forget_caches, forget_history, measure, once, report

from contextguard import Workspace

DETECT = ctxguard("detect-loss")


def loss(bench):
    growth = Growth()
    for size in bench.sizes:
        root = bench.workspace(size)
        for name, timing in _compaction(bench, root):
            growth.report(name, size, timing)
        if size == bench.large:
            logs = sorted(root.glob("memory/20*.md"))[: bench.scaled(1000)]
            once(ctxguard("snapshot", "--tag", "pre-compaction"), root)
            once(DETECT, root)
            for log in logs:
                log.unlink()
            report(
                f"detect-loss after {len(logs):,} logs are deleted, {size}", measure(DETECT, root, runs=1, memory=True)
            )


def _compaction(bench, root):
    memory, compact = (root / "MEMORY.md").read_bytes(), bench.compactor(root)
    bench.appender(root)()
    yield "detect-loss, nothing removed, no index", measure(DETECT, root, before=partial(forget_caches, root), runs=5)
    yield "detect-loss after a compaction, no index", measure(DETECT, root, before=compact, runs=1, memory=True)
    yield "detect-loss after a compaction", measure(DETECT, root, before=compact, runs=7, memory=True)
    assert Workspace(root).alerts()
    yield "review, until its first question", measure(partial(open_review, root), runs=5)
    yield "restore --dry-run", measure(ctxguard("restore", "--dry-run"), root, runs=5)
    compacted = (root / "MEMORY.md").read_bytes()
    yield "restore", measure(ctxguard("restore", "--yes"), root, runs=1, memory=True)
    assert (root / "MEMORY.md").read_bytes() != compacted
    (root / "MEMORY.md").write_bytes(memory)
    once(ctxguard("snapshot"), root)
    once(ctxguard("detect-loss", "--all", "--accept"), root)
    yield "hook after a removed line", after_a_removal(bench, root)


def awkward(bench):
    root = bench.workspace("S")
    file, lines = root / "memory/awkward.md", (root / "MEMORY.md").read_text().splitlines()
    texts = {
        "a 65,000-character line": (" ", " ".join(lines)[:22_000].replace("#", "") * 3),
        "4,500 repeated lines": ("\n", "\n".join(bench.rng.choices(lines[:12], k=4500))),
    }
    for name, (gap, text) in texts.items():
        file.write_text(text)
        Workspace(root).snapshot("pre-compaction")
        file.write_text(gap.join(piece for piece in text.split(gap) if bench.rng.random() < 0.9))
        report(f"detect-loss, {name}", measure(DETECT, root, before=partial(forget_caches, root), runs=3))
        report(f"diff, {name}", measure(ctxguard("diff"), root, runs=3))
        report(f"trace, {name}", measure(ctxguard("trace", "the"), root, runs=3))


def dreams(bench):
    growth, days = Growth(), count(1)
    for share in (10, 1):
        root = bench.workspace(bench.medium, saved=False)
        for number, log in enumerate(sorted(root.glob("memory/*.md"))):
            if number % share:
                log.unlink()
        reset = partial(_undream, root, (root / "MEMORY.md").read_bytes())
        timing = measure(ctxguard("dream"), root, before=reset, runs=3, memory=True)
        growth.report("first dream", f"1/{share} of {bench.medium}'s logs", timing)

    def new_day():
        text = "".join(bench.generator["line"](bench.rng) for _ in range(60))
        (root / f"memory/2026-05-{next(days):02}.md").write_text(text)

    report(f"a night's dream, {bench.medium}", measure(ctxguard("dream"), root, before=new_day, runs=7))
    report("benchmark", measure(ctxguard("benchmark"), root, runs=1))


def _undream(root, memory):
    forget_history(root)
    shutil.rmtree(root / "memory/archive", ignore_errors=True)
    (root / "MEMORY.md").write_bytes(memory)
