"""The Driver type, a driver for each make, and the emulated arm."""
