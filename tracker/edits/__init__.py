"""Changes to ticket files. Each holds the lock, and changes only the bytes that it must."""
