"""The episodic natural actor-critic."""
