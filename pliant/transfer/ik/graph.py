"""The former home of `curves`."""

from pliant.transfer.ik.search import curves as curves  # MOVED
