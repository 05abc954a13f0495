"""A run: from a spec's tickets to one finished integration branch."""
