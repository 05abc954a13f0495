"""What git and coding agents call, and installing it."""
