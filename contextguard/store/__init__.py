"""Packs of content-addressed objects and JSON records, kept in two copies. Knows nothing of markdown."""
