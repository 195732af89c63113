"""agent-dream's flags, state file and API."""

import asyncio
import json
import os
import re

import pytest

from contextguard.dream import consolidate, dream, gather, guard, orient, prune
from contextguard.errors import BadInput, DreamRefused
from tests.dream.helpers import LOG, MEMORY, NEW_FACT

DRAFT = f"{MEMORY}- {NEW_FACT}\n"
FLAGS = ("--memory", "brain/long-term.md", "--logs", "daily", "--state", "state/dream.json")


@pytest.fixture
def paths(folder):
    folder.write("brain/long-term.md", MEMORY)
    folder.write("daily/2031-05-03.md", LOG)
    folder.write("daily/readme.md", "- Never read this\n")
    return dict(zip(("memory_file", "logs_dir", "state_file"), (folder / path for path in FLAGS[1::2]), strict=True))


def merge(memory, logs):
    return f"{memory}- {NEW_FACT}\n"


async def merge_later(memory, logs):
    await asyncio.sleep(0)
    return merge(memory, logs)


def write_state(folder, **fields):
    state = {"lastDream": "2031-05-04T03:00:00.000Z", "dailyFilesProcessed": ["2031-05-03.md"], "version": 1}
    folder.write("state/dream.json", json.dumps(state | fields))


def test_the_flags_dream_any_layout_print_the_phases_and_write_the_state(folder, paths):
    output = folder.run("dream", *FLAGS).stdout
    assert output.startswith('[orient] start\n[orient] done {"totalFiles":1,"unprocessed":1}\n[gather] start\n')
    assert NEW_FACT in folder.read("brain/long-term.md")
    state = json.loads(text := folder.read("state/dream.json"))
    assert (state["dailyFilesProcessed"], state["version"]) == (["2031-05-03.md"], 1)
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", state["lastDream"]) and text.endswith("\n}\n")


def test_an_existing_state_is_obeyed_and_its_extra_keys_survive(folder, paths):
    write_state(folder, mine=7)
    folder.write("daily/2031-05-04.md", "- Invoices must have an order number\n")
    report = folder.json("dream", *FLAGS)
    assert (len(report["processed"]), report["skipped"]) == (1, 1)
    assert NEW_FACT not in folder.read("brain/long-term.md")
    state = json.loads(folder.read("state/dream.json"))
    assert (state["dailyFilesProcessed"], state["mine"]) == (["2031-05-03.md", "2031-05-04.md"], 7)


def test_a_log_written_to_after_the_last_dream_is_read_again(folder, paths):
    write_state(folder, lastDream="2020-01-01T00:00:00.000Z")
    assert dream(**paths, consolidate=merge).new_memory == DRAFT


def test_an_unparsable_state_is_a_fresh_start_and_its_bytes_are_kept(folder, paths):
    folder.write("state/dream.json", "{not json")
    assert dream(**paths).processed == 1
    assert [path.read_text() for path in (folder / "state").glob("dream.json.damaged-*")] == ["{not json"]


def test_the_printed_undo_command_works_and_the_log_is_dreamed_again(folder, paths):
    command = re.search("`ctxguard (.*)`", folder.run("dream", *FLAGS).stdout)[1]
    folder.run(*command.split())
    assert folder.read("brain/long-term.md") == MEMORY
    assert orient(**paths).unprocessed_files == ["2031-05-03.md"]
    assert dream(**paths, consolidate=merge).new_memory == DRAFT


def test_undo_with_the_flags_takes_the_log_out_of_the_state_file(folder, paths):
    folder.run("dream", *FLAGS)
    folder.run("dream", *FLAGS, "--undo")
    assert json.loads(folder.read("state/dream.json"))["dailyFilesProcessed"] == []


def test_a_dry_run_or_a_refusal_writes_no_state(folder, paths):
    folder.run("dream", *FLAGS, "--dry-run")
    folder.run("dream", *FLAGS, "--command", "true", code=1)
    assert not paths["state_file"].exists()


@pytest.mark.parametrize("consolidator", [merge, merge_later])
def test_dream_returns_its_result_and_reports_each_phase(paths, consolidator):
    events, done = [], []
    result = dream(**paths, consolidate=consolidator, on_phase=events.append, on_done=done.append)
    assert (result.processed, result.skipped, result.new_memory, done) == (1, 0, DRAFT, [result])
    assert result.state["dailyFilesProcessed"] == ["2031-05-03.md"]
    phases = ("orient", "gather", "consolidate", "guard", "prune")
    assert [(each.name, each.status) for each in events] == [(name, at) for name in phases for at in ("start", "done")]
    assert [each.meta for each in events if each.meta] == [{"totalFiles": 1, "unprocessed": 1}, {"count": 1}]


def test_an_async_consolidator_works_from_inside_an_event_loop(paths):
    async def main():
        return dream(**paths, consolidate=merge_later)

    assert asyncio.run(main()).new_memory == DRAFT


def test_with_nothing_new_the_consolidator_is_not_called(paths):
    dream(**paths, consolidate=merge)
    result = dream(**paths, consolidate=lambda *_: 1 / 0)
    assert (result.processed, result.skipped, result.new_memory) == (0, 1, DRAFT)


def test_a_missing_memory_and_logs_folder_count_as_empty(tmp_path):
    result = dream(memory_file=tmp_path / "a/m.md", logs_dir=tmp_path / "b", state_file=tmp_path / "c/s.json")
    assert (result.processed, result.new_memory) == (0, "") and result.state["lastDream"]


@pytest.mark.parametrize(
    ("consolidator", "error"),
    [(lambda *_: 1 / 0, ZeroDivisionError), (lambda *_: 7, TypeError), (lambda *_: "", DreamRefused)],
)
def test_an_error_goes_to_on_error_and_is_raised(folder, paths, consolidator, error):
    seen = []
    with pytest.raises(error) as raised:
        dream(**paths, consolidate=consolidator, on_error=seen.append, on_done=seen.append)
    assert seen == [raised.value] and folder.read("brain/long-term.md") == MEMORY


def test_the_phases_work_one_by_one(folder, paths):
    found = orient(**paths)
    assert (found.long_term_memory, found.all_log_files) == (MEMORY, ["2031-05-03.md"])
    logs = gather(logs_dir=paths["logs_dir"], unprocessed_files=found.unprocessed_files)
    assert [(log.filename, log.date, log.content) for log in logs] == [("2031-05-03.md", "2031-05-03", LOG)]
    draft = consolidate(long_term_memory=MEMORY, new_logs=logs, consolidate_fn=lambda *_: f"- {NEW_FACT}\n")
    text = guard(long_term_memory=MEMORY, draft=draft, new_logs=logs).text
    assert set(text.split("\n")) == set(DRAFT.split("\n"))
    state = prune(
        memory_file=paths["memory_file"],
        state_file=paths["state_file"],
        updated_memory=text,
        state=found.state,
        processed_files=found.unprocessed_files,
    )
    assert state == json.loads(folder.read("state/dream.json")) and folder.read("brain/long-term.md") == text
    assert orient(**paths).unprocessed_files == [] and len(os.listdir(paths["logs_dir"])) == 2


def test_gather_takes_only_names_in_the_logs_folder(paths):
    with pytest.raises(BadInput):
        gather(logs_dir=paths["logs_dir"], unprocessed_files=["../brain/long-term.md"])


@pytest.mark.parametrize("undo", [(), ("--undo",)])
@pytest.mark.parametrize(
    "state",
    ["brain/long-term.md", "daily/2031-05-03.md", "brain/memory/new.md", "notes.txt", "package.json", "link.json"],
)
def test_a_file_that_is_no_state_file_is_refused_and_left_alone(folder, paths, state, undo):
    folder.write("notes.txt", "Buy milk\n")
    folder.write("package.json", '{"name": "shop", "version": "1.0.0"}')
    (folder / "link.json").symlink_to(paths["memory_file"])
    folder.run("dream", *FLAGS)
    before = {path: folder.read(path) for path in (*FLAGS[1::4], "daily/2031-05-03.md", "notes.txt", "package.json")}
    assert "state file" in folder.run("dream", *FLAGS[:5], state, *undo, code=2).stderr
    assert {path: folder.read(path) for path in before} == before and not (folder / "brain/memory/new.md").exists()


def test_prune_does_not_write_the_state_over_the_memory(folder, paths):
    memory = paths["memory_file"]
    with pytest.raises(BadInput):
        prune(memory_file=memory, state_file=memory, updated_memory=DRAFT, state={}, processed_files=[])
    assert memory.read_text() == MEMORY


@pytest.mark.parametrize(
    "back", [("dream", *FLAGS, "--undo"), ("--workspace", "brain", "rollback", "--snapshot", "pre-dream")]
)
def test_going_back_leaves_processed_what_agent_dream_had_processed(folder, paths, back):
    write_state(folder)
    folder.write("daily/2031-05-04.md", "- Invoices must have an order number\n")
    folder.run("dream", *FLAGS)
    folder.run(*back)
    assert orient(**paths).unprocessed_files == ["2031-05-04.md"]
    assert NEW_FACT not in dream(**paths).new_memory


def test_a_missing_logs_folder_is_named(day):
    assert "no logs folder dialy" in day.run("dream", "--logs", "dialy").stderr
