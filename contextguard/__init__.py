"""Version control for an AI agent's markdown memory. Start with `Workspace`."""

__version__ = "0.1.0"
