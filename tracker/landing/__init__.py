"""From finished work to a commit on the integration branch."""
