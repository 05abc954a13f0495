"""What the operating system gives: processes, threads, atomic writes and locks."""
