"""Contact tasks, and their simulation."""
