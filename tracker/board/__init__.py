"""The web board: one page, served live or written to a file."""
