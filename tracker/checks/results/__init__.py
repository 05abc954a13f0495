"""What a gate says of each test. There is one module for each way that runners report that."""
