"""Making a change to a scratch workspace and asking what became of its facts."""


def change(folder, before, after):
    """The report on a change. A text alone stands for MEMORY.md, and None in `after` deletes a file."""
    before, after = ({"MEMORY.md": side} if isinstance(side, str | bytes) else side for side in (before, after))
    for path, text in before.items():
        folder.write(path, text)
    folder.workspace.snapshot("pre-compaction")
    for path, text in after.items():
        if text is None:
            (folder / path).unlink()
        else:
            folder.write(path, text)
    return folder.workspace.detect_loss()


def texts(findings, verdict="lost"):
    return [finding.text for finding in findings if finding.verdict == verdict]


def bullets(*lines):
    return "".join(f"- {line}\n" for line in lines)
