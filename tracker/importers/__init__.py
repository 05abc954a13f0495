"""Bringing in tickets from trackers that do not keep one file for each."""
