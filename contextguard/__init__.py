"""Version control for an AI agent's markdown memory. Start with `Workspace`."""

__version__ = "0.2.0"

# Spelled out, because importing `typing` would slow every hook call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from contextguard.compat.compressors import GroqCompressor, HeuristicCompressor, get_compressor
    from contextguard.compat.engine import MemoryEngine
    from contextguard.compat.simulation import run_benchmark
    from contextguard.dream.endpoint import Endpoint
    from contextguard.dream.llm import LlmConsolidator
    from contextguard.errors import CtxguardError
    from contextguard.workspace import Workspace

__all__ = [
    "CtxguardError",
    "Endpoint",
    "GroqCompressor",
    "HeuristicCompressor",
    "LlmConsolidator",
    "MemoryEngine",
    "Workspace",
    "get_compressor",
    "run_benchmark",
]
_HOMES = {
    "CtxguardError": "errors",
    "Endpoint": "dream.endpoint",
    "GroqCompressor": "compat.compressors",
    "HeuristicCompressor": "compat.compressors",
    "LlmConsolidator": "dream.llm",
    "MemoryEngine": "compat.engine",
    "Workspace": "workspace",
    "get_compressor": "compat.compressors",
    "run_benchmark": "compat.simulation",
}


def __getattr__(name: str) -> "Any":
    """Load each name on first use, so that a command pays only for what it runs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
