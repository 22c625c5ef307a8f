"""Any task as an environment of another library."""
