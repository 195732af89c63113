"""The facade that library users import. The CLI, the hooks, MCP and the web server make the same calls.

Each method imports its own part, so that a snapshot never pays for loss detection or dreaming.
"""

from contextguard.workspace.care import CareCalls
from contextguard.workspace.dashboard import DashboardCalls
from contextguard.workspace.dream import DreamCalls
from contextguard.workspace.history import HistoryCalls
from contextguard.workspace.pending import PendingCalls
from contextguard.workspace.repair import RepairCalls
from contextguard.workspace.transfer import TransferCalls


class Workspace(HistoryCalls, DashboardCalls, RepairCalls, DreamCalls, CareCalls, TransferCalls, PendingCalls):
    """A folder of memory files and its history. With no path, it is found as the command line finds it.

    Methods raise `CtxguardError` and never print. Warnings collect until `take_notices` is called.
    """
