"""Playing a plan under guards, rehearsing it, and learning from its log."""
