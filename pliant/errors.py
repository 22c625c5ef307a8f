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
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, choices, 1))
    return InputError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(choices)}.")
