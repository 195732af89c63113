import re
import tempfile
from contextlib import contextmanager

from hypothesis import example, given
from hypothesis import strategies as st

from tests.folder import Folder
from tests.loss.changes import change

WORDS = "kiln ferry port budget Ingrid 6391 400 2031-04-05 茶 房东 交钥匙 мука вторник café: **oak** `ssh` (barn)"
PATHS = ["MEMORY.md", "USER.md", "memory/2031-04-05.md", "memory/topics/boat.md"]
phrases = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=6).map(" ".join)
shapes = st.sampled_from(["- {}", "- {}", "  - {}", "1. {}", "{}", "{}.", "## {}", "### {}", "| {} | 7 |", "{}:"])
lines = st.one_of(*[st.builds(str.format, shapes, phrases)] * 6, st.sampled_from(["", "§", "```", "|---|---|"]))
workspaces = st.dictionaries(st.sampled_from(PATHS), st.lists(lines, max_size=12), min_size=1)


def joined(files):
    return {path: "".join(line + "\n" for line in content) for path, content in files.items()}


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as root:
        yield Folder(root)


@given(workspaces, workspaces, st.randoms(use_true_random=False))
def test_reordering_moving_and_appending_never_lose_a_fact(before, extra, random):
    after = {path: [] for path in PATHS}
    everything = [line for content in before.values() for line in content]
    random.shuffle(everything)
    for line in everything:
        after[random.choice(PATHS)].append(line)
    for path, content in extra.items():
        after[path] += content
    with scratch() as folder:
        assert change(folder, joined(before), joined(after)).lost == ()


@given(workspaces, st.lists(workspaces, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_restore_settles_every_loss_keeps_every_newer_word_and_is_then_done(files, additions, random):
    with scratch() as folder:
        for added in [*additions, None]:
            for path, text in joined(files).items():
                folder.write(path, text)
            if added:
                folder.workspace.snapshot()
                files = {path: [line for line in content if random.random() < 0.6] for path, content in files.items()}
                for path, content in added.items():
                    at = random.randint(0, len(files.setdefault(path, [])))
                    files[path][at:at] = content

        def lost():
            return [each.id for each in folder.workspace.detect_loss().lost]

        skipped = folder.workspace.restore(lost()).plan.skipped
        assert set(lost()) <= skipped.keys()
        for path, content in files.items():
            now = [set(re.findall(r"\w+", line)) for line in folder.read(path).split("\n")]
            # A line may have been mended in place, which only adds words.
            assert all(any(set(re.findall(r"[^\W\d]+|\d\d+", line)) <= other for other in now) for line in content)
        restored = folder.files()
        assert folder.workspace.restore(lost()).applied is None
        assert folder.files() == restored


@example([{"MEMORY.md": ["- ferry"]}, {"MEMORY.md": [""], "USER.md": ["- kiln", "- oak"]}, {"MEMORY.md": []}])
@given(st.lists(workspaces, min_size=2, max_size=5))
def test_the_findings_do_not_depend_on_what_is_cached(versions):
    with scratch() as folder:
        for files in versions:
            for path, text in joined(files).items():
                folder.write(path, text)
            folder.workspace.snapshot()
            step_by_step = folder.workspace.detect_loss()
        for cache in (folder.store / "cache").glob("*"):
            cache.unlink()
        assert folder.workspace.detect_loss() == step_by_step
