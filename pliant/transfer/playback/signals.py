"""Signals that wait their turn, so that none can break into a line on the wire or into braking."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_DEFERRED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP")
"""Those of them that the system has."""


@contextmanager
def deferred_signals() -> Iterator[Callable[[], str | None]]:
    """Yield a function that takes the pending signal, as a message; or gives None if there is none."""
    pending: list[str] = []

    def note(number: int, frame: object) -> None:
        name = "Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name
        pending[:] = [f"Interrupted by {name}."]

    def take() -> str | None:
        return pending.pop() if pending else None

    numbers = []
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        numbers = [getattr(signal, name) for name in _DEFERRED if hasattr(signal, name)]
    handlers_before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield take
    finally:
        for number, handler in handlers_before.items():
            signal.signal(number, handler)
