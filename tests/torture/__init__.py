"""Runs under seeded, random abuse. `make torture` does much of it, and the suite a little."""
