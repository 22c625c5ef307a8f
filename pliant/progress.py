"""The progress bar of long jobs: on standard error, or inline in Jupyter."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, total: int, shown: bool = True) -> Iterator[Callable[[int, str], None]]:
    """Yield `update(done, note)`."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.fields[note]}")
    with Progress(*columns, console=Console(stderr=True), disable=not shown, refresh_per_second=4) as bar:
        task = bar.add_task(escape(title), total=total, note="")
        yield lambda done, note: bar.update(task, completed=done, note=escape(note))
