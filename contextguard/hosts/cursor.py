"""Cursor."""

from contextguard.hosts.shared.host import Host


class Cursor(Host):
    name, title = "cursor", "Cursor"
    project_loaded = (".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md", ".cursorrules")
    project_notes = (".cursor/skills/**/*.md",)


HOST = Cursor()
