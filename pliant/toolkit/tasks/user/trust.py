"""Which task code this user has trained: one empty file for each digest, kept outside every run and plan."""

import os
from contextlib import suppress
from pathlib import Path


def _folder() -> Path:
    """The XDG specification has a relative path ignored; it could lead into a folder that somebody else made."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    if not data.is_absolute():
        data = Path.home() / ".local" / "share"
    return data / "pliant" / "trusted"


def grant(digest: str) -> None:
    """Where the record cannot be written, training still succeeds, and its run needs --task."""
    with suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_folder() / digest).touch()


def is_granted(digest: str) -> bool:
    return os.path.isfile(_folder() / digest)
