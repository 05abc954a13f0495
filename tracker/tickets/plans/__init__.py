"""Plans that keep many tasks in one file. Each format is one module, which only finds the tasks."""
