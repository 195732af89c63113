"""DreamGuard's API, and its simulation."""

import os
import random

import pytest

from contextguard import HeuristicCompressor, MemoryEngine, get_compressor, run_benchmark
from contextguard.errors import BadInput
from tests.dream.helpers import DREAMED

TRUTH = {"port": 8421, "retries": 3, "region": "eu-west-1"}
SEEDS = int(os.environ.get("CTXGUARD_TEST_SEEDS", "5"))


class KeepsTheFirst:
    def compress(self, lines):
        return lines[0]


def filled(*arguments, **options):
    engine = MemoryEngine(*arguments, **options)
    assert [engine.record(turn, f"{key}={value}") for turn, (key, value) in enumerate(TRUTH.items(), 10)] == [1, 2, 3]
    return engine


def test_episodes_are_the_context_in_the_order_of_their_turns():
    with MemoryEngine(get_compressor()) as engine:
        assert (engine.dream(), engine.context(), engine.evaluate({})) == (None, "", 1.0)
        engine.record(2, "later")
        engine.record(1, "earlier\nand more")
        assert engine.context() == "earlier\nand more\nlater"


def test_a_forgetful_compressor_loses_nothing_and_its_dream_can_be_rolled_back():
    with filled(KeepsTheFirst()) as engine:
        raw = engine.context()
        assert engine.dream() == "port=8421\nretries=3\nregion=eu-west-1"
        assert (engine.dream(), engine.evaluate(TRUTH)) == (None, 1.0)
        assert (engine.rollback(), engine.rollback(), engine.context()) == (1, 0, raw)


def test_the_snapshot_has_dreamguards_shape():
    with filled(HeuristicCompressor(retention=1)) as engine:
        digest = engine.dream()
        assert engine.snapshot() == {
            "episodes": [
                {"id": 1, "turn": 10, "content": "port=8421"},
                {"id": 2, "turn": 11, "content": "retries=3"},
                {"id": 3, "turn": 12, "content": "region=eu-west-1"},
            ],
            "facts": [{"id": 1, "fact": "port=8421; retries=3; region=eu-west-1", "active": 1}],
            "provenance": [{"memory_id": 1, "episode_id": number} for number in (1, 2, 3)],
            "context_chars": len(digest),
        }
        engine.rollback()
        assert engine.snapshot()["facts"][0]["active"] == 0


def test_the_destructive_baseline_loses_facts_for_good():
    with filled(KeepsTheFirst(), destructive=True) as engine:
        engine.dream()
        assert (engine.rollback(), engine.context(), engine.evaluate(TRUTH)) == (0, "port=8421", 1 / 3)
        document = engine.snapshot()
        assert (document["episodes"], document["provenance"], len(document["facts"])) == ([], [], 1)


@pytest.mark.parametrize("options", [{"destructive": True}, {"guard": False}])
def test_an_unguarded_engine_does_not_run_on_a_real_workspace(day, options):
    with pytest.raises(BadInput, match="temporary"):
        MemoryEngine(KeepsTheFirst(), db_path=day.root, **options)


def test_on_a_workspace_it_shares_the_store_and_rolls_back_only_its_own_dreams(day):
    day.run("dream")
    with MemoryEngine(KeepsTheFirst(), db_path=day.root) as engine:
        engine.record(1, "retries=3")
        engine.dream()
        assert "retries=3" in day.run("context").stdout
        assert engine.rollback() == 1
    assert day.read("MEMORY.md") == DREAMED
    assert "retries=3" in MemoryEngine(db_path=day.root).context()


def test_a_compressor_that_fails_raises_and_the_episodes_stay():
    class Broken:
        def compress(self, lines):
            raise RuntimeError("no model")

    with filled(Broken()) as engine:
        with pytest.raises(RuntimeError, match="no model"):
            engine.dream()
        assert engine.evaluate(TRUTH) == 1
    assert not os.path.exists(engine.path)


def test_the_benchmark_gives_dreamguards_published_figures():
    rows, events = run_benchmark()[1:]
    assert [row["in_place_acc"] for row in rows[4::5]] == [100, 80, 86.7, 75, 80, 60, 65.7, 50, 55.6, 42]
    assert [row["dreamguard_acc"] for row in rows[4::5]] == [100, 80, 86.7, 85, 88, 80, 82.9, 100, 100, 100]
    assert [rows[-1][f"{name}_chars"] for name in ("raw", "in_place", "dreamguard")] == [740, 615, 740]
    assert [tuple(event.values()) for event in events] == [
        *((turn, "dream") for turn in (10, 20, 30, 40)),
        (40, "rollback"),
    ]


def test_with_chatter_guarded_memory_recalls_everything_in_at_most_half_the_size(folder):
    report = folder.json("benchmark", "--auto")
    assert all(row["guarded_acc"] == 100 for row in report["rows"] + report["chatter"]["rows"])
    assert [event["turn"] for event in report["events"] if event["type"] == "rollback"] == [10, 30, 50]
    assert all(2 * row["guarded_chars"] <= row["raw_chars"] for row in report["chatter"]["rows"][19:])


def test_the_benchmark_says_that_it_is_a_simulation(folder):
    assert "Both are simulations" in folder.run("benchmark").stdout


@pytest.mark.parametrize("seed", range(SEEDS))
def test_guarded_recall_is_whole_at_every_turn(seed):
    values, truth = random.Random(seed), {}
    with MemoryEngine(HeuristicCompressor(0.7, seed)) as engine:
        for turn in range(1, 51):
            truth[f"param_{turn}"] = value = values.randint(10000, 99999)
            engine.record(turn, f"param_{turn}={value}")
            if turn % 10 == 0:
                assert "; " in engine.dream(), "the compressor's own digest must be kept"
            assert engine.evaluate(truth) == 1


@pytest.mark.parametrize("retention", [0, 0.5, 1])
@pytest.mark.parametrize("truth", [{"a": 1}, {"b": 1, "a": 1, "i": 1}, {"on": 2, "x": "y"}])
def test_keys_that_look_like_small_words_survive(truth, retention):
    with MemoryEngine(HeuristicCompressor(retention)) as engine:
        for turn, (key, value) in enumerate(truth.items()):
            engine.record(turn, f"{key}={value}")
            engine.dream()
        assert engine.evaluate(truth) == 1


def test_with_no_compressor_the_recorded_episodes_are_kept():
    with filled() as engine:
        assert engine.dream() == "port=8421\nretries=3\nregion=eu-west-1" == engine.context()
