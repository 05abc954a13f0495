"""Each ticket's status: its file, git's history and the ledger, joined."""
