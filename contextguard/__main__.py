"""The `ctxguard` command."""

import gc
import sys


def main() -> None:
    # Commands allocate much and live briefly, so frequent collections only cost time.
    gc.set_threshold(200_000, 20, 20)
    arguments = sys.argv[1:]
    start = arguments.index("hook") if "hook" in arguments else 0
    is_hook_run = arguments[start : start + 2] == ["hook", "run"] and (not start or arguments[0].startswith("-"))
    if is_hook_run and "--help" not in arguments:
        # Past click altogether: its exit code for a usage error would make a host block the agent's edit.
        from contextguard.integrations.hook_entry import run_hook

        run_hook(arguments[:start], arguments[start + 2 :])
        code = 0
    else:
        from contextguard.cli.app import run

        code = run(arguments)
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
