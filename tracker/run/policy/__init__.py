"""What a run decides. Nothing here has I/O or a clock."""
