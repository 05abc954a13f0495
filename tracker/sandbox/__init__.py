"""Confining workers, gates and `setup` with bubblewrap."""
