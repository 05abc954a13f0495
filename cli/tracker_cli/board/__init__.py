"""The board's server: what it answers, and what it does."""
