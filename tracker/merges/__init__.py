"""Which tickets a branch holds, read from its commits."""
