"""The checks that give a verdict on a candidate."""
