"""The only answer to "how does B relate to A?": `compare` for two facts, and `fates` for two sets of files."""

from contextguard.compare.fate import Fate, fates
from contextguard.compare.relation import Relation, compare

__all__ = ["Fate", "Relation", "compare", "fates"]
