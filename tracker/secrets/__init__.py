"""The secrets that can be known: tokens by their shape, and the values on this machine."""
