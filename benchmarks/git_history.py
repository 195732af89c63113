"""Importing a git history, `blame` beside `git blame`, and masking.

Run with the Python that has ctxguard installed: python benchmarks/git_history.py
"""

import os
import random
import subprocess
import tempfile
import timeit
from pathlib import Path

from harness import ctxguard, forget_history, measure, report

from contextguard import Workspace
from contextguard.facts.credentials import replace_credentials, secrets_in

WORDS = ["hull", "mast", "berth", "invoice", "vet", "ferry", "paint", "rope", "harbour", "engine", "garden", "kiln"]
RUNS = 3


def lines(chance, count):
    return [f"- {' '.join(chance.choices(WORDS, k=9))} {chance.randrange(10**6)}\n" for _ in range(count)]


def make_repository(root, commits, logs):
    """Each commit edits MEMORY.md, and adds its share of the logs, 5.5 KB each."""
    chance = random.Random(1)
    memory, stream = lines(chance, 300), []
    for number in range(commits):
        memory[chance.randrange(len(memory))] = lines(chance, 1)[0]
        memory.insert(chance.randrange(len(memory)), lines(chance, 1)[0])
        share = range(number * logs // commits, (number + 1) * logs // commits)
        files = {"MEMORY.md": memory} | {f"memory/notes/{each}.md": lines(chance, 85) for each in share}
        stream.append(f"commit refs/heads/main\ncommitter b <b@example.org> {1_770_000_000 + number * 3600} +0000\n")
        stream.append("data 4\nedit\n")
        stream += [
            f"M 644 inline {path}\ndata {sum(map(len, text))}\n{''.join(text)}\n" for path, text in files.items()
        ]
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=root, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
    return sum(path.stat().st_size for path in root.rglob("*.md"))


def history(root, commits, logs):
    print(f"{commits:,} commits, {make_repository(root, commits, logs) / 1e6:.1f} MB of memory")
    # With --json, no losses are examined.
    command = ctxguard("import", ".", "--json")
    report("import", measure(command, root, before=lambda: forget_history(root), runs=RUNS, memory=True))
    assert len(Workspace(root).list(commits + 1)) == commits
    report("import, with nothing new", measure(command, root, runs=RUNS))
    git = report("git blame MEMORY.md", measure(["git", "blame", "MEMORY.md"], root, runs=RUNS))
    report("blame MEMORY.md", measure(ctxguard("blame", "MEMORY.md"), root, runs=RUNS), ("git blame", git))


def masking():
    def seconds(work, number):
        return min(timeit.repeat(work, number=number, repeat=RUNS)) / number

    (line,) = lines(random.Random(1), 1)
    print(f"mask a line with no hint of a secret: {seconds(lambda: replace_credentials(line, str), 2000) * 1e6:.1f} µs")
    for unit in ("sk-", "key: ", "://a:", "key:\n"):
        texts = [unit * (size // len(unit)) + "@" for size in (25_000, 100_000)]
        small, large = (seconds(lambda text=text: secrets_in(text), 1) * 1000 for text in texts)
        print(f"{unit!r} repeated: {small:.1f} ms for 25 KB, {large:.1f} ms for 100 KB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        for name in [name for name in os.environ if name.startswith(("XDG_", "CTXGUARD_", "GIT_"))]:
            del os.environ[name]
        history(Path(scratch, "large"), 250, 1500)
        history(Path(scratch, "long"), 2000, 0)
    masking()
