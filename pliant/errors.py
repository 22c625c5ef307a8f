"""The errors that pliant raises on purpose, and the exit status of each."""

import difflib
from collections.abc import Iterable


class PliantError(Exception):
    """The job was understood and could not be done."""

    status = 1


class InputError(PliantError):
    """A file, option or setting is wrong. The message names the cause and the remedy."""

    status = 2


class DivergenceError(PliantError):
    """A simulation or a learner produced a number that is not finite."""


class UnstableError(PliantError):
    """The admittance would bounce on the contact."""


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`."""
    choices = list(choices)
    return InputError(f"Unknown {what} {name!r}.{suggestion(name, choices)} Choose from: {', '.join(choices)}.")


def suggestion(name: str, choices: list[str]) -> str:
    """A sentence, with a space before it, that offers the nearest of `choices`. It is empty if none is near."""
    nearest = difflib.get_close_matches(name, choices, 1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
