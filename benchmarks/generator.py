"""Seeded workspaces for timing. The prose is made of invented words, and compresses about 3:1, as real notes do."""

import random
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

# Files and bytes.
SIZES = {"S": (25, 180_000), "M": (400, 3_000_000), "L": (4_000, 30_000_000)}
TODAY = date(2026, 4, 5)
SMALL_WORDS = ["the", "of", "to", "and", "is", "in", "for", "a", "that", "with", "on", "not", "was", "only", "if"]


def _vocabulary():
    rng = random.Random(0)
    syllables = [start + vowel + end for start in "bdfgklmnprstv" for vowel in "aeiou" for end in ("", "n", "r")]
    words = SMALL_WORDS + ["".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(4000)]
    weights = list(accumulate(1 / rank for rank in range(2, len(words) + 2)))
    return words, weights, {word: rng.choices(words, cum_weights=weights, k=3) for word in words}


WORDS, WEIGHTS, HABITS = _vocabulary()


def prose(rng):
    words = rng.choices(WORDS, cum_weights=WEIGHTS, k=rng.randint(7, 24))
    for place in range(1, len(words)):
        if rng.random() < 0.55:
            words[place] = rng.choice(HABITS[words[place - 1]])
    return " ".join(words).capitalize() + "."


def line(rng):
    name, deadline = rng.choice(WORDS[200:260]), TODAY + timedelta(rng.randint(1, 200))
    opening = rng.choices(
        [
            "- ",
            "",
            f"- The {name} service listens on port {rng.randint(1024, 65535)}. ",
            f"- [ ] Order {rng.randint(100, 99999)} is due by {deadline}: ",
            f"- Deployed `{name}` at {rng.getrandbits(28):07x}. ",
            None,
        ],
        [52, 20, 10, 7, 5, 6],
    )[0]
    return f"\n## {name.title()} {rng.choice(WORDS)}\n\n" if opening is None else f"{opening}{prose(rng)}\n"


def make(size, root: Path, seed=1):
    rng, (count, total) = random.Random(seed), SIZES[size]
    lengths = dict.fromkeys(["AGENTS.md", "HEARTBEAT.md", "IDENTITY.md", "SOUL.md", "TOOLS.md", "USER.md"], 2_000)
    lengths["MEMORY.md"] = 28_000
    days = count - len(lengths)
    typical = (total - sum(lengths.values())) / days
    lengths |= {f"memory/{TODAY - timedelta(day)}.md": typical * rng.uniform(0.3, 1.7) for day in range(days)}
    (root / "memory").mkdir(parents=True)
    for path, length in lengths.items():
        lines = [f"# {Path(path).stem}\n"]
        while (length := length - len(lines[-1])) > 0:
            lines.append(line(rng))
        (root / path).write_text("".join(lines))


def step(root: Path, number, rng):
    """An hour in an agent's life: the day's log gains a line, and a line of MEMORY.md is replaced."""
    memory = (root / "MEMORY.md").read_text().split("\n")
    memory[rng.randrange(1, len(memory) - 1)] = line(rng).strip()
    (root / "MEMORY.md").write_text("\n".join(memory))
    with open(root / "memory" / f"{TODAY + timedelta(number // 24 + 1)}.md", "a") as log:
        log.write(line(rng))
