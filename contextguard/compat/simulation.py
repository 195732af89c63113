"""DreamGuard's 50-turn benchmark, on the real engine. It is a simulation: the compressor forgets by chance."""

import random
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from contextguard.compat.compressors import HeuristicCompressor
from contextguard.compat.engine import MemoryEngine, recall
from contextguard.errors import BadInput

# `dreamguard` keeps its logs and can roll back, but has no guard.
SYSTEMS = {"raw": "raw", "in_place": "in place", "dreamguard": "rollback only", "guarded": "guarded"}
CHATTER = (
    "Checked the inbox and answered two messages",
    "Restarted the worker, it came back fine",
    "Skimmed the dashboards, nothing new",
    "Re-ran the flaky job and it passed",
    "Went through the queue again this afternoon",
    "Cleared some old scratch files",
)


class Simulation(NamedTuple):
    config: dict[str, Any]
    # Per turn: `turn`, and `<system>_acc` (percent) and `<system>_chars` for each system.
    rows: list[dict[str, Any]]
    # When the rollback-only system dreamed and rolled back.
    events: list[dict[str, Any]]


def run_benchmark(
    turns: int = 50,
    dream_every: int = 10,
    retention: float = 0.7,
    threshold: float = 0.85,
    cooldown: int = 15,
    seed: int = 42,
    auto_rollback: bool = False,
    rollback_at: int | None = 40,
    chatter: bool = False,
    on_turn: Callable[[int], object] | None = None,
) -> Simulation:
    """Turn t records `param_t=V`, and with `chatter` two lines of small talk as well."""
    if not 0 <= retention <= 1 or turns < 1 or dream_every < 1:
        raise BadInput("Retention must lie between 0 and 1, and the turn counts above 0.")
    rollback_at = None if auto_rollback else rollback_at
    config = {"turns": turns, "dream_every": dream_every, "retention": retention, "threshold": threshold}
    config |= {"cooldown": cooldown, "seed": seed, "auto_rollback": auto_rollback, "chatter": chatter}
    result = Simulation({**config, "rollback_at": rollback_at}, [], [])
    values, small_talk = random.Random(seed), random.Random(f"chatter {seed}")
    truth: dict[str, int] = {}
    resumes_at = 0
    with ExitStack() as stack:
        engines = {
            name: stack.enter_context(
                MemoryEngine(HeuristicCompressor(retention, seed), name == "in_place", guard=name == "guarded")
            )
            for name in SYSTEMS
        }
        for turn in range(1, turns + 1):
            truth[f"param_{turn}"] = values.randint(10000, 99999)
            entries = [f"param_{turn}={truth[f'param_{turn}']}", *small_talk.sample(CHATTER, 2 * chatter)]
            for engine in engines.values():
                for entry in entries:
                    engine.record(turn, entry)
            if turn % dream_every == 0:
                engines["in_place"].dream()
                engines["guarded"].dream()
                if turn >= resumes_at:
                    engines["dreamguard"].dream()
                    result.events.append({"turn": turn, "type": "dream"})
            has_drifted = auto_rollback and turn >= resumes_at and engines["dreamguard"].evaluate(truth) < threshold
            if has_drifted or turn == rollback_at:
                engines["dreamguard"].rollback()
                result.events.append({"turn": turn, "type": "rollback"})
                resumes_at = turn + cooldown
            row: dict[str, Any] = {"turn": turn}
            for name, engine in engines.items():
                context = engine.context()
                row |= {f"{name}_acc": round(100 * recall(context, truth), 1), f"{name}_chars": len(context)}
            result.rows.append(row)
            if on_turn:
                on_turn(turn)
    return result
