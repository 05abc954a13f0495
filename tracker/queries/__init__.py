"""Questions about tickets and specs. None of them changes anything."""
