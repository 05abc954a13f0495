"""What the runs on this machine have done, and are doing."""
