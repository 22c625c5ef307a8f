"""The Task type, and the tasks."""
