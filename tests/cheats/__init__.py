"""Pairs of a cheat and its honest twin, after public accounts of how agents game tests."""
