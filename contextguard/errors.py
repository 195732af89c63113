"""Every error that ctxguard raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class CtxguardError(Exception):
    """The message says what happened and what was touched; `hint` says what to try."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


class WorkspaceNotFound(CtxguardError):
    """There is no such folder, or it holds no memory."""


class BadSetting(CtxguardError):
    """A settings file or an environment variable cannot be used."""


class BadInput(CtxguardError):
    """An argument or an imported file cannot be used."""


class UnknownRef(BadInput):
    """A REF names no snapshot, or several."""


class DiskError(CtxguardError):
    """The operating system refused a read or a write."""


class StoreBusy(CtxguardError):
    """Another process held the store's lock for too long."""


class StoreDamaged(CtxguardError):
    """Stored data cannot be read from any copy."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message, hint=hint or "Run `ctxguard check` to see what is affected.")


class RemoteFailed(CtxguardError):
    """The remote cannot be reached, or does not hold what was looked for."""


class NewerFormat(CtxguardError):
    """A later release wrote this store."""


class FileChanged(CtxguardError):
    """A memory file was rewritten after the plan for it was made."""


class UnsafeWrite(CtxguardError):
    """A write would land somewhere other than the tracked file it is meant for."""


class ConsolidatorFailed(CtxguardError):
    """A model, command or module gave no usable draft."""


class ProgramFailed(CtxguardError):
    """A command that the user gave failed, or gave no answer in time."""


class DreamRefused(CtxguardError):
    """The guard refused a draft. The memory is untouched and the logs are still pending."""


class IntegrationError(CtxguardError):
    """A scheduler, a host or an optional package is missing or refused a request."""


@contextmanager
def disk_errors(action: str, outcome: str = "No memory file was changed.") -> Iterator[None]:
    """Turn an OSError into a DiskError that names the action and its outcome."""
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise DiskError(
            f"Could not {action}: {error.strerror or error}{place}. {outcome}",
            hint="Check the free space and the permissions, then run the command again.",
        ) from error


def missing_extra(extra: str) -> IntegrationError:
    return IntegrationError(
        f"This command needs the `{extra}` extra, which is not installed.",
        hint=f"In ctxguard's source folder, run: pip install '.[{extra}]'",
    )
