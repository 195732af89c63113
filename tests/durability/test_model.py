"""Random sequences of commands, against a model that is only a list of snapshots."""

import os
import shutil
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from contextguard.errors import StoreDamaged
from contextguard.store.state import mirror_state
from contextguard.workspace import repository_behind
from tests.folder import Folder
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

    @rule(keep=st.integers(1, 3), is_worthwhile=st.booleans())
    def scheduled_run(self, keep, is_worthwhile):
        self.write("MEMORY.md", self.files["MEMORY.md"] + b"- more\n")
        self.add(self.folder.workspace.snapshot(reason="scheduled").id, None, self.files)
        with mock.patch("contextguard.history.sweep.WORTHWHILE_BYTES", 0 if is_worthwhile else 1 << 30):
            for key in self.folder.workspace.prune(keep=keep, scheduled_only=True, force=True).removed:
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
        assert [each.number for each in workspace.list()] == list(range(len(self.snapshots), 0, -1))
        assert self.folder.files() == self.files
        assert workspace.check().ok


class Copies(RuleBasedStateMachine):
    """Workspaces that are copied, moved and lost. Every snapshot has a text of its own, by which the model knows it."""

    def __init__(self, parent):
        super().__init__()
        self.cleanup = ExitStack()
        self.top = self.cleanup.enter_context(scratch_folder(parent)).root
        self.cleanup.enter_context(mock.patch.dict(os.environ, CTXGUARD_MIRROR=str(self.top / "disk/mirrors")))
        self.cleanup.enter_context(mock.patch("time.time", lambda: START + self.count // 2))
        self.cleanup.enter_context(mock.patch("contextguard.store.store.MERGE_FAN", 3))
        self.count, self.pruned, self.is_plugged = 0, set(), True
        # By folder name: what its store must list, what its mirror must give back, and what may turn up there at all.
        self.listed, self.mirrored, self.related = {"a": set()}, defaultdict(set), defaultdict(set)
        (self.top / "disk").mkdir()
        self.snapshot(0, False)

    def teardown(self):
        self.cleanup.close()

    def pick(self, number):
        return sorted(self.listed)[number % len(self.listed)]

    def free_name(self, number):
        return (free := sorted(set("abcd") - self.listed.keys()))[number % len(free)]

    def workspace(self, name):
        return Folder(self.top / name).workspace

    def is_linked(self, name):
        return (self.top / name / "memory").is_symlink()

    def texts(self, name):
        workspace = self.workspace(name)
        return {each.id: workspace.read(each.id, "MEMORY.md") for each in workspace.list()}

    def note_mirror(self, name):
        if self.is_plugged and mirror_state(repository_behind(self.workspace(name)).store).state == "current":
            self.mirrored[name] |= self.listed[name]

    def arrive(self, source, name):
        self.listed[name] = set(self.listed[source])
        self.related[name] |= self.related[source]

    @rule(number=PICK, is_tagged=st.booleans())
    def snapshot(self, number, is_tagged):
        self.count += 1
        Folder(self.top / (name := self.pick(number))).write("MEMORY.md", text := b"- Version %d\n" % self.count)
        assert self.workspace(name).snapshot("keep" if is_tagged else None).created
        self.listed[name].add(text)
        self.related[name].add(text)
        self.note_mirror(name)

    @precondition(lambda self: len(self.listed) < 4)
    @rule(number=PICK)
    def copy(self, number):
        if not self.is_linked(source := self.pick(number)):
            shutil.copytree(self.top / source, self.top / (name := self.free_name(number)))
            self.arrive(source, name)

    @precondition(lambda self: len(self.listed) < 4)
    @rule(number=PICK)
    def move(self, number):
        source, name = self.pick(number), self.free_name(number)
        # One that shares a folder, put at the very path that the store's owner had, is taken for that owner.
        if not (self.is_linked(source) and self.related[name]):
            self.move_to(source, name)

    def move_to(self, source, name):
        (self.top / source).rename(self.top / name)
        self.arrive(source, name)
        self.mirrored[source] -= self.listed.pop(source)

    @rule(number=PICK, other=PICK)
    def swap_back(self, number, other):
        source, name = self.pick(number), self.pick(other)
        if source != name and not self.is_linked(source) and not self.is_linked(name):
            shutil.rmtree(self.top / name)
            self.move_to(source, name)

    @rule(number=PICK, other=PICK)
    def sync_tool(self, number, other):
        source, name = self.pick(number), self.pick(other)
        stores = [repository_behind(self.workspace(each)).store for each in (source, name)]
        if source != name and stores[0].identify() and stores[0].identify() == stores[1].identify():
            shutil.copytree(*(f"{store.folder}/packs" for store in stores), dirs_exist_ok=True)
            # Either side may be the one that is shown, until `recover` has joined them.
            self.workspace(name).recover()
            self.listed[name] |= self.listed[source]
            self.related[name] |= self.related[source]

    @precondition(lambda self: len(self.listed) < 4)
    @rule(number=PICK)
    def link(self, number):
        (self.top / "shared").mkdir(exist_ok=True)
        if not self.related[name := self.free_name(number)]:
            (Folder(self.top / name) / "memory").symlink_to(self.top / "shared")
            self.listed[name] = set()
            self.snapshot(sorted(self.listed).index(name), False)

    @rule(number=PICK)
    def delete_the_store(self, number):
        shutil.rmtree(repository_behind(self.workspace(name := self.pick(number))).store.folder, ignore_errors=True)
        self.listed[name] = set()

    @rule(number=PICK)
    def git_clean(self, number):
        if not self.is_linked(name := self.pick(number)):
            subprocess.run(
                "git init -q && git add MEMORY.md && git clean -fdxq", shell=True, cwd=self.top / name, check=True
            )
            self.listed[name] = set()

    @rule()
    def unplug_or_plug_the_mirror(self):
        disk, away = self.top / "disk", self.top / "unplugged"
        if self.is_plugged:
            disk.rename(away)
            disk.mkdir()
        else:
            shutil.rmtree(disk)
            away.rename(disk)
        self.is_plugged = not self.is_plugged

    @rule(number=PICK)
    def recover(self, number):
        self.workspace(name := self.pick(number)).recover()
        if self.is_plugged:
            self.listed[name] |= self.mirrored[name]
        self.note_mirror(name)

    @rule(number=PICK, keep=st.integers(1, 2))
    def prune(self, number, keep):
        texts = self.texts(name := self.pick(number))
        try:
            self.pruned |= {texts[key] for key in self.workspace(name).prune(keep=keep, force=True).removed}
        except StoreDamaged as error:
            assert "two histories" in str(error)

    @invariant()
    def nothing_saved_is_unreadable_and_no_histories_mix(self):
        for name, listed in self.listed.items():
            assert listed - self.pruned <= set(self.texts(name).values()) <= self.related[name]


def test_no_saved_snapshot_becomes_unreadable_however_copies_are_moved(tmp_path):
    run_state_machine_as_test(lambda: Copies(tmp_path), settings=settings(stateful_step_count=40))


def test_the_history_agrees_with_a_simple_model(tmp_path):
    run_state_machine_as_test(lambda: History(tmp_path), settings=settings(stateful_step_count=30))
