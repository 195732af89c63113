"""A SQLite cache beside the store. Everything in it can be worked out again."""
