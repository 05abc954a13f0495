"""Tools that keep a file for each task, and record its progress and its order in other files.

A task is a ticket file like any other. Each tool is one module, which adds what lies beside it.
"""
