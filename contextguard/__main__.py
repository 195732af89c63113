"""The `ctxguard` command."""

import gc
import sys

OPTIONS_WITH_VALUE = ("-C", "--workspace", "--host")


def _split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The folder that the leading options name, and the command with all that follows it."""
    folder, rest = None, list(arguments)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        name, value = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
        if word in OPTIONS_WITH_VALUE and rest:
            value = rest.pop(0)
        if name in ("-C", "--workspace"):
            folder = value
    return folder, rest


def main() -> None:
    # Commands allocate much and live briefly, so frequent collections only cost time.
    gc.set_threshold(200_000, 20, 20)
    arguments = sys.argv[1:]
    folder, command = _split(arguments)
    if command[:2] == ["hook", "run"] and {"-h", "--help"}.isdisjoint(arguments):
        # Past click altogether: its exit code for a usage error would make a host block the agent's edit.
        from contextguard.integrations.hook_entry import run_hook

        run_hook(command[2] if command[2:] else None, folder, gate="--no-gate" not in command)
        code = 0
    else:
        from contextguard.cli.app import run

        code = run(arguments)
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
