"""Cline. It has the agent read the whole memory bank at the start of each task."""

from contextguard.hosts.shared.host import Host


class Cline(Host):
    name, title = "cline", "Cline"
    # `.clinerules` is one file or a folder.
    project_loaded = ("memory-bank/**/*.md", ".clinerules", ".cline/rules/**/*.md")
    project_notes = (".cline/skills/**/*.md",)


HOST = Cline()
