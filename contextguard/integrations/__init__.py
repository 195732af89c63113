"""Keeping ctxguard running without being asked: schedules, the watcher, host hooks and MCP."""
