"""One module for each command that changes attempts, branches or where tickets lie."""
