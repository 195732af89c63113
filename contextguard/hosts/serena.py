"""Serena. The agent reads a memory when it needs it."""

from contextguard.hosts.shared.host import Host


class Serena(Host):
    name, title = "serena", "Serena"
    project_notes = (".serena/memories/**/*.md",)


HOST = Serena()
