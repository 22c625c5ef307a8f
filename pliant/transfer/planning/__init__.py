"""From tool poses to checked joint samples: the path, its timing and the placement."""
