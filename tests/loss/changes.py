"""Making a change to a scratch workspace and asking what became of its facts."""

import pytest

KNOWN_MISS = pytest.mark.xfail(reason="a known miss of the detector")


def write(folder, state):
    """A text alone stands for MEMORY.md, and None deletes a file."""
    for path, text in ({"MEMORY.md": state} if isinstance(state, str | bytes) else state).items():
        if text is None:
            (folder / path).unlink()
        else:
            folder.write(path, text)


def change(folder, before, *later):
    """The report on some changes in a row. The last one stays unsaved."""
    write(folder, before)
    for step, state in enumerate(later):
        folder.workspace.snapshot(None if step else "pre-compaction")
        write(folder, state)
    return folder.workspace.detect_loss()


def texts(findings, verdict="lost"):
    return [finding.text for finding in findings if finding.verdict == verdict]


def bullets(*lines):
    return "".join(f"- {line}\n" for line in lines)


STEADY = "\n## Household\n" + bullets(
    "The boiler is serviced each October by Varga Heating",
    "Recycling goes out on Tuesday evenings",
    "The spare key is with the neighbour at number 12",
    "Prefers short answers without emoji",
)


def edit(folder, before, after):
    """The report on one edit among facts that do not change."""
    return change(folder, f"# Memory\n\n## Notes\n{before}\n{STEADY}", f"# Memory\n\n## Notes\n{after}\n{STEADY}")
