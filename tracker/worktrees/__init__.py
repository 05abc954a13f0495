"""The worktrees in which workers and gates run, and saving what they hold."""
