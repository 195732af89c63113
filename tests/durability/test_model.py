"""Random sequences of commands, against a model that is only a list of snapshots."""

import shutil
from contextlib import ExitStack
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.history.tools import START, flip, history_of, mirror_of, packs_of, scratch_folder

SECRET = b"hunter2-7f3a9c"
PATHS = st.sampled_from(["USER.md", "SOUL.md", "memory/a.md", "memory/深/b.md"])
CONTENTS = st.lists(st.sampled_from([b"- tea\n", b"- port 6391\r\n", b"\xff\0", SECRET, b"\n"]), max_size=4).map(
    b"".join
)
TAGS = st.sampled_from(["red", "green"])
PICK = st.integers(0, 1000)


class History(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.now = START
        self.cleanup = ExitStack()
        self.folder = self.cleanup.enter_context(scratch_folder(parent))
        self.cleanup.enter_context(mock.patch("time.time", lambda: self.now))
        self.cleanup.enter_context(mock.patch("contextguard.store.store.MERGE_FAN", 3))
        self.files = {}
        # Id to (tags, files), oldest first.
        self.snapshots = {}
        self.write("MEMORY.md", b"# Memory\n")
        self.snapshot(None)

    def teardown(self):
        self.cleanup.close()

    def pick(self, number):
        return list(self.snapshots)[number % len(self.snapshots)]

    @property
    def newest(self):
        return list(self.snapshots.values())[-1]

    def add(self, snapshot_id, tag, files):
        assert snapshot_id not in self.snapshots
        self.snapshots[snapshot_id] = (tag,) if tag else (), dict(files)

    @rule(path=PATHS, data=CONTENTS)
    def write(self, path, data):
        self.folder.write(path, data)
        self.files[path] = data

    @rule(path=PATHS)
    def delete(self, path):
        (self.folder / path).unlink(missing_ok=True)
        self.files.pop(path, None)

    @rule(seconds=st.sampled_from([1, 86400, -1, -86400]))
    def move_clock(self, seconds):
        self.now += seconds

    @rule(tag=st.none() | TAGS)
    def snapshot(self, tag):
        saved = self.folder.workspace.snapshot(tag)
        assert saved.created == bool(tag or not self.snapshots or self.files != self.newest[1])
        if saved.created:
            self.add(saved.id, tag, self.files)

    @rule(path=PATHS, data=CONTENTS)
    def snapshot_one_file(self, path, data):
        self.write(path, data)
        saved = self.folder.workspace.snapshot(files=[path])
        assert saved.created == (self.newest[1].get(path) != data)
        if saved.created:
            self.add(saved.id, None, self.newest[1] | {path: data})

    @rule(number=PICK, name=TAGS)
    def toggle_tag(self, number, name):
        tags, files = self.snapshots[key := self.pick(number)]
        self.folder.workspace.tag(key, name, delete=name in tags)
        self.snapshots[key] = tuple(tag for tag in tags if tag != name) if name in tags else (*tags, name), files

    @rule(number=PICK, clean=st.booleans())
    def rollback(self, number, clean):
        wanted = ({} if clean else self.files) | self.snapshots[self.pick(number)][1]
        applied = self.folder.workspace.rollback(self.pick(number), clean=clean).applied
        assert bool(applied) == (wanted != self.files)
        if applied:
            if "pre-rollback" not in self.newest[0] or self.newest[1] != self.files:
                self.add(applied.before, "pre-rollback", self.files)
            self.add(applied.after, None, wanted)
        self.files = wanted

    @rule(keep=st.integers(0, 4), include_tagged=st.booleans())
    def prune(self, keep, include_tagged):
        self.folder.workspace.prune(keep=keep, include_tagged=include_tagged, force=True)
        for key in list(self.snapshots)[: -max(keep, 1)]:
            if include_tagged or not self.snapshots[key][0]:
                del self.snapshots[key]

    @precondition(lambda self: self.files == self.newest[1])
    @rule()
    def redact(self):
        def scrub(files):
            return {path: data.replace(SECRET, b"[REDACTED]") for path, data in files.items()}

        self.folder.workspace.redact(SECRET.decode())
        self.files = scrub(self.files)
        self.snapshots = {key: (tags, scrub(files)) for key, (tags, files) in self.snapshots.items()}

    @rule()
    def pack(self):
        self.folder.workspace.pack()

    @rule(number=PICK, in_mirror=st.booleans())
    def damage_and_repair(self, number, in_mirror):
        packs = packs_of(mirror_of(self.folder) if in_mirror else self.folder.store)
        flip(pack := packs[number % len(packs)], number % pack.stat().st_size)
        assert self.folder.workspace.check(repair=True).repaired == (str(pack),)

    @rule()
    def lose_the_store_and_recover(self):
        shutil.rmtree(self.folder.store)
        self.folder.workspace.recover()

    @invariant()
    def agrees_with_the_model(self):
        workspace = self.folder.workspace
        assert list(history_of(workspace).items())[::-1] == list(self.snapshots.items())
        assert self.folder.files() == self.files
        assert workspace.check().ok


def test_the_history_agrees_with_a_simple_model(tmp_path):
    run_state_machine_as_test(lambda: History(tmp_path), settings=settings(stateful_step_count=30))
