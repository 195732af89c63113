"""Running an operation in a child process, and failing its writes to the file system one at a time."""

import errno
import os
import shutil
import signal
import traceback

from contextguard import CtxguardError

WRITES = ("open", "write", "fsync", "replace", "rename", "unlink", "mkdir", "rmdir", "chmod", "fchmod", "utime")
FAULTS = ("one error", "full disk", "kill")
FINISHED, REFUSED, NEVER_FAILED, CRASHED = range(4)


def in_child(function):
    """Start `function` in a forked process, whose exit code is what it returns."""
    if pid := os.fork():
        return pid
    code = CRASHED
    try:
        code = function() or 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _changes_something(name, arguments, options):
    if name == "open":
        return arguments[1] & os.O_CREAT
    return name != "unlink" or "dir_fd" in options or os.path.lexists(arguments[0])


def _run_with_fault(operation, fault, failing):
    count = 0

    def faulty(name, real):
        def call(*arguments, **options):
            nonlocal count
            if _changes_something(name, arguments, options):
                count += 1
                if count == failing or (count > failing and fault == "full disk"):
                    if name == "write":
                        real(arguments[0], arguments[1][: len(arguments[1]) // 2])
                    if fault == "kill":
                        os.kill(os.getpid(), signal.SIGKILL)
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments, **options)

        return call

    for name in WRITES:
        setattr(os, name, faulty(name, getattr(os, name)))
    try:
        operation()
    except CtxguardError:
        if count < failing:
            raise
        return REFUSED
    return FINISHED if count >= failing else NEVER_FAILED


def fail_each_write(scene, operation, fault):
    """Yield after each failed run whether it claimed success. The folder `scene` is put back before each run."""
    pristine = shutil.copytree(scene, scene.with_name("pristine"), symlinks=True)
    failing = 0
    while True:
        failing += 1
        shutil.rmtree(scene)
        shutil.copytree(pristine, scene, symlinks=True)
        code = exit_code(in_child(lambda failing=failing: _run_with_fault(operation, fault, failing)))
        if code == NEVER_FAILED:
            assert failing > 5, "the operation hardly wrote anything"
            return
        print(f"{fault} at write {failing}")
        assert code in ((-signal.SIGKILL,) if fault == "kill" else (FINISHED, REFUSED))
        yield code == FINISHED
