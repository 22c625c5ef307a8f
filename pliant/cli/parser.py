"""Parsing the command line. It imports nothing heavy, so that `--help` and a mistake are answered at once."""

import argparse
import re
from typing import NamedTuple, NoReturn

from pliant.cli.commands import COMMANDS, COMMON, OPTIONS, Subcommand
from pliant.errors import InputError

_NEGATIVE_NUMBER = re.compile(r"-[\d.]")


class Call(NamedTuple):
    """What a command line asks for."""

    function: str
    """Its name in `pliant`."""
    keywords: dict[str, object]
    """Only those that were given, so that every default lives in its function."""
    assignments: list[str]
    """The texts after each `--set`."""
    as_json: bool


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: list[str]) -> Call:
    """The call that `arguments` describe. Raises for bad usage, and exits after printing help."""
    parser = _Parser(
        "pliant",
        description="Learn arm skills in MuJoCo and carry them to a real robot.",
        epilog="Exit status: 0 done and passed; 1 a check or a rehearsal failed, no solution exists or playback"
        " was stopped; 2 bad usage or input.",
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        purpose = command.purpose
        subparser = subparsers.add_parser(name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS)
        _add_arguments(subparser, command)
    given = vars(parser.parse_args(_with_negative_values_attached(arguments)))
    function = COMMANDS[given.pop("command")].function
    assignments = given.pop("set", [])
    as_json = given.pop("json", False)
    return Call(function, given, assignments, as_json)


def _add_arguments(parser: argparse.ArgumentParser, command: Subcommand) -> None:
    for name, argument in command.positional.items():
        parser.add_argument(name, **argument)
    if command.output:
        parser.add_argument("-o", "--out", **command.output)
        parser.add_argument("--overwrite", **OPTIONS["--overwrite"])
    for option in (*command.options, *COMMON):
        parser.add_argument(option, **OPTIONS[option])


def _with_negative_values_attached(arguments: list[str]) -> list[str]:
    """With `--base -0.2,0,0` as `--base=-0.2,0,0`, since argparse would take that pose for an option."""
    attached: list[str] = []
    for argument in arguments:
        if attached and attached[-1] in OPTIONS and _NEGATIVE_NUMBER.match(argument):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
