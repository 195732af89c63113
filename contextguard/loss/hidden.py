"""Facts that are on disk, but that the host does not load."""

from collections.abc import Iterator, Mapping

from contextguard.facts.text import split_lines
from contextguard.hosts import Host, hidden_lines
from contextguard.loss.findings import Finding, Spot, finding_id

# For each loaded file, the number of each line that is cut, by its text.
Cuts = dict[str, dict[str, int]]


def cuts_in(host: Host, texts: Mapping[str, str]) -> Cuts:
    cuts = {}
    for path, limit in host.limits_of(texts).items():
        if cut := hidden_lines(texts[path], limit):
            cuts[path] = dict(zip(split_lines(texts[path])[cut.start - 1 : cut.stop - 1], cut, strict=False))
    return cuts


def newly_hidden(
    host: Host, pinned: set[str], before: Mapping[str, str], after: Mapping[str, str], cuts: tuple[Cuts, Cuts]
) -> Iterator[tuple[Finding, str]]:
    """Each with the text of its line. Crossing the limit alerts; what follows it over there does not, unless pinned."""
    from contextguard.facts.fact import facts_at
    from contextguard.facts.worth import is_structure
    from contextguard.loss.verdicts import Verdicts

    verdicts = Verdicts(host, pinned)
    for path, cut in cuts[1].items():
        was_cut, old_lines = cuts[0].get(path, {}), split_lines(before.get(path, ""))
        numbers = dict(zip(reversed(old_lines), range(len(old_lines), 0, -1), strict=True))
        for line, number in cut.items():
            for fact in facts_at(path, after[path], number - 1) if line not in was_cut and line.strip() else ():
                if not is_structure(fact) and number == max(fact.line, min(cut.values())):
                    finding = verdicts.finding(fact, "hidden", f"past what {host.name} loads of {path}")
                    shift = numbers.get(line, number) - number
                    finding = finding._replace(
                        line=fact.line + shift,
                        end_line=fact.end_line + shift,
                        now=Spot(path, fact.line, finding.text),
                        alerts=finding.pinned or not was_cut,
                        # A fact that was born hidden is in no earlier snapshot.
                        snapshot=None if line in numbers else "",
                    )
                    yield finding, line


def distrusted(path: str, reason: str) -> Finding:
    """A whole file that the host refuses to load."""
    text = f"all of {path}"
    return Finding(
        finding_id(path, "distrusted"),
        "hidden",
        path,
        1,
        1,
        text,
        reason=reason,
        alerts=True,
        lasting=True,
        importance=9,
        kind="file",
    )
