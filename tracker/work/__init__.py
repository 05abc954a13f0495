"""One attempt: its briefing, its calls of a worker, its steps, and the job of each kind of task."""
