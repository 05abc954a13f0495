"""The status of each ticket and the progress of each spec, read from files, branches and ledger."""
