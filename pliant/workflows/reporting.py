"""MOVED: call the result's own `page()`, and delete this file."""

from operator import methodcaller

page_of = methodcaller("page")  # MOVED
