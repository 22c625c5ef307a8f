"""The collision model, and swept checks on it."""
