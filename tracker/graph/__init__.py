"""The frontier, shared files, cycles and paths. No I/O."""
