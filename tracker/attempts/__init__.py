"""The lifecycle of an attempt, and the commands that drive one."""
