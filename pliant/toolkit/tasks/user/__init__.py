"""Users' own tasks: their stored copies, and when those may be executed."""
