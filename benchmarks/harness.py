"""What the benchmarks share: their arguments and a stopwatch."""

import argparse
import time


def arguments(doc, **extra):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--quick", action="store_true", help="a small sample, to see that it runs")
    for name, options in extra.items():
        parser.add_argument(name, **options)
    return parser.parse_args()


def timed(function, *args, **kwargs):
    """(result, seconds)."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - start
