"""Robots, tools and scenes as MJCF, and the worlds assembled from them."""
