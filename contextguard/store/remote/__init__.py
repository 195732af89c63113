"""The encrypted copy off the machine. `docs/remote.md` specifies what lies there."""
