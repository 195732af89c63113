"""Snapshots of a workspace's files, and everything that reads or rewrites that history."""
