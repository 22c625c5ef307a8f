"""The KUKA Sunrise Toolbox: its client, its emulator and its step limiter."""
