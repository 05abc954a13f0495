"""Tasks, steps, tiers and the completion contract."""
