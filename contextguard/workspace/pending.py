"""Writes that wait for the agent."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    pass

Path = str | os.PathLike[str]


class PendingCalls(Base):
    pass
