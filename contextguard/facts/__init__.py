"""Markdown to facts, terms and details. Pure functions."""
