"""The order that a plan states in its own words.

A lost dependency costs far more than a lost chance to run side by side. So whatever a line mentions
is a dependency unless it says otherwise, and a task leaves the chain only on a clear statement.
"""
