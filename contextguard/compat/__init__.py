"""The faces of DreamGuard and agent-dream on a `Workspace`, and the simulations that run on them."""
