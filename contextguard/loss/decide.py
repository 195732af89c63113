"""Recording what the user decides: accept, reopen, mute, pin, and a write that the agent was allowed to repeat."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from contextguard.arguments import ids_in, path_in
from contextguard.config import SETTINGS_FILE, edited, parse_settings
from contextguard.errors import BadInput
from contextguard.facts.text import key_of
from contextguard.history.decisions import Decision, read_decisions, record_decisions
from contextguard.history.repository import Repository
from contextguard.loss.findings import Finding
from contextguard.loss.incidents import Incident, incident_id
from contextguard.loss.ledger import Ledger, healing
from contextguard.loss.report import Window, standing_in
from contextguard.loss.standing import ACCEPT, CONVERTED, INSTRUCTIONS, MUTE, Mute, Standing, accept_key

ACCEPTS_BEFORE_MUTING = 2


def _ranges(lines: Iterable[int]) -> list[tuple[int, int]] | None:
    runs = (list(run) for _, run in groupby(enumerate(sorted(lines)), lambda each: each[1] - each[0]))
    return [(run[0][1], run[-1][1]) for run in runs] or None


def _accepts(ledger: Ledger, findings: Sequence[Finding], *, is_accepted: bool) -> list[Decision]:
    """Whole lines are accepted, unless another fact on the line is to stay open."""
    chosen, standing = {(each.snapshot, each.id) for each in findings}, ledger.standing
    others = (
        each
        for snapshot, path in {(each.snapshot or "", each.path) for each in findings}
        for each in ledger.findings_of(snapshot, path)
    )
    shared = {
        (accept_key(each), each.line) for each in others if each.can_be_open and (each.snapshot, each.id) not in chosen
    }
    lines: dict[tuple[str | None, str], set[int]] = {}
    for finding in findings:
        for alone in [(accept_key(finding), finding.line) in shared] if is_accepted else (False, True):
            held = lines.setdefault(key := accept_key(finding, alone=alone), set(standing.accepted.get(key, ())))
            (held.update if is_accepted else held.difference_update)(range(finding.line, finding.end_line + 1))
    return [Decision(ACCEPT, snapshot, key, _ranges(held)) for (snapshot, key), held in lines.items()]


def _is_open(ledger: Ledger, finding: Finding) -> bool:
    return finding.can_be_open and not ledger.standing.is_accepted(finding)


@healing
def accept(repository: Repository, window: Window, *, dry_run: bool) -> tuple[Finding, ...]:
    """The lines that the same changes added to instruction files are accepted too, unless only findings are named."""
    repository.require_memory()
    with repository.locked():
        ledger = Ledger(repository, repository.present())
        chosen = standing_in(ledger, window)
        if not dry_run and any(not step.after and not step.is_empty for step, _ in chosen):
            repository.snapshot(reason="accept")  # An accept is tied to snapshots, so the change has to be in one.
            chosen = standing_in(ledger := Ledger(repository, repository.present()), window)
        findings = tuple(each for _, some in chosen for each in some if _is_open(ledger, each))
        named = ("",) if window.ids is None else tuple(ids_in(window.ids))
        listed = [step.before for step, _ in chosen if step.new_instructions and incident_id(step).startswith(named)]
        if not dry_run:
            instructions = [Decision(ACCEPT, before, INSTRUCTIONS, [(1, 1)]) for before in listed]
            record_decisions(repository, [*_accepts(ledger, findings, is_accepted=True), *instructions])
    return findings


@healing
def reopen(repository: Repository, ids: Sequence[str]) -> tuple[Finding, ...]:
    repository.require_memory()
    with repository.locked():
        convert_old_accepts(repository)
        ledger = Ledger(repository, repository.present())
        findings = tuple(each for each in ledger.choose(ids) if ledger.standing.is_accepted(each))
        record_decisions(repository, _accepts(ledger, findings, is_accepted=False))
    return findings


def convert_old_accepts(repository: Repository) -> None:
    """Release 0.1.0 stored the ids of accepted findings, which a redaction would change."""
    if any(snapshot.accepted for snapshot in repository.timeline().newest_first()):
        ledger = Ledger(repository, repository.present())
        if not ledger.standing.is_converted:
            findings = [step.findings[at] for step in ledger.steps() for at in step.old_accepts]
            record_decisions(repository, [*_accepts(ledger, findings, is_accepted=True), CONVERTED])


def mutes(repository: Repository) -> tuple[Mute, ...]:
    return tuple(Standing(read_decisions(repository.timeline())).mutes)


def set_mute(repository: Repository, name: str, under: str | None, *, delete: bool) -> Mute:
    repository.require_memory()
    if under is not None and not (isinstance(under, str) and key_of(under)):
        raise BadInput("Give some words of the heading to mute.")
    mute = Mute(repository.relative(path_in(name, "`path`")), under and under.strip("# "))
    if delete and mute not in mutes(repository):
        raise BadInput(
            f"{name} is not muted{f' under {under!r}' if under else ''}.", hint="`ctxguard mute` lists what is."
        )
    if not delete and not repository.tracker.tracks(mute.path) and not repository.tracker.enters(mute.path):
        raise BadInput(f"{name} is no tracked memory file or folder.", hint="`ctxguard show latest` lists the files.")
    record_decisions(repository, [Decision(MUTE, None, mute.key, None if delete else True)])
    return mute


def mute_candidates(repository: Repository, incident: Incident) -> tuple[str, ...]:
    """The incident's files whose losses keep being accepted. The main memory file is never offered."""
    standing = Standing(read_decisions(repository.timeline()))
    times = Counter(key for _, key in standing.accepted)
    paths = dict.fromkeys(
        each.path for each in incident.findings if each.alerts and times[accept_key(each)[1]] >= ACCEPTS_BEFORE_MUTING
    )
    return tuple(
        path for path in paths if path != repository.host.main_file(paths) and Mute(path) not in standing.mutes
    )


def set_pin(repository: Repository, text: str, *, delete: bool) -> tuple[str, ...]:
    """Pins live in the settings file. Taking one out here is meant, so it raises no alert."""
    from contextguard.history.rewrite import Edit, rewrite

    if not (isinstance(text, str) and key_of(text) and text.isprintable()):
        raise BadInput("Give some words or a number to pin.")
    repository.require_memory()
    old = repository.present().get(SETTINGS_FILE)
    pins = parse_settings(old or b"").pinned
    others = tuple(pin for pin in pins if key_of(pin) != key_of(text))
    if delete and others == pins:
        raise BadInput(f"{text!r} is not pinned.", hint="`ctxguard pin` lists what is.")
    if not delete and others != pins:
        return pins
    pins = others if delete else (*pins, text.strip())
    rewrite(repository, [Edit(SETTINGS_FILE, old, edited(old, "pinned", list(pins)))], reason="pin", tag=None)
    return pins
