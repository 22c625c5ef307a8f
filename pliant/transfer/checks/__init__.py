"""The checker and its verdict."""
