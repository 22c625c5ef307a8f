"""The progress bar of long jobs: on standard error, or inline in Jupyter."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Update = Callable[[int, str], None]
"""Takes how much is done, and a note."""


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel. IPython is not imported to find out."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def progress_bar(title: str, total: int, shown: bool = True) -> Iterator[Update]:
    """Yield the function that moves a bar from 0 to `total`."""
    if shown and in_notebook():
        yield _inline(title, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.fields[note]}")
    with Progress(*columns, console=Console(stderr=True), disable=not shown, refresh_per_second=4) as bar:
        task = bar.add_task(escape(title), total=total, note="")
        yield lambda done, note: bar.update(task, completed=done, note=escape(note))


def _inline(title: str, total: int) -> Update:
    """The function that moves a new bar of plain HTML. Rich's would need ipywidgets in the kernel and the browser."""
    display = sys.modules["IPython"].display.display
    began = time.monotonic()
    output = display({"text/plain": title}, raw=True, display_id=True)

    def update(done: int, note: str) -> None:
        text = f"{done:,} of {total:,} in {time.monotonic() - began:.0f} s. {note}"
        bar = f'{html.escape(title)} <progress value="{done}" max="{total}"></progress> {html.escape(text)}'
        output.update({"text/html": bar, "text/plain": f"{title}: {text}"}, raw=True)

    return update
