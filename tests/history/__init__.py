"""A person who does anything with git, at random, and what must hold after each step."""
