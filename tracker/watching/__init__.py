"""Noticing that tickets, refs or journals have changed."""
