"""Steps in the index, each filed under the level that it has now."""

from collections.abc import Iterator

from contextguard.index.database import Index
from contextguard.index.steps import Steps
from contextguard.loss.findings import Step, decode_step
from contextguard.loss.incidents import Teller
from contextguard.loss.standing import Standing

SETTLED, IMPORTED, NOTE, ALERT = range(4)


class FiledSteps(Steps):
    def __init__(self, index: Index, standing: Standing, teller: Teller) -> None:
        super().__init__(index)
        self._standing, self._teller = standing, teller

    def load(self, condition: str, *values: object) -> Iterator[tuple[int, Step]]:
        for key, number, fields in self.select(condition, *values):
            yield key, decode_step([fields[0], self.findings(key), *fields[2:]])._replace(number=number)

    def filing(self, step: Step) -> tuple[int | None, int]:
        """The level of a step, and how many losses it has open."""
        if not (incident := self._teller.incident(step, self._standing.sort(step)[0])):
            return SETTLED if any(each.can_be_open for each in step.findings) else None, 0
        level = IMPORTED if incident.imported else ALERT if incident.level == "alert" else NOTE
        return level, sum(each.is_loss for each in incident.findings)

    def save(self, key: int, step: Step) -> None:
        self.put(key, step._replace(findings=[]), *self.filing(step))
