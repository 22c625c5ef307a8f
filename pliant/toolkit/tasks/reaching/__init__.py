"""The six reaching tasks: their controller, physics and episodes."""
