"""The `pliant` command: parse, call one workflow, print."""

import json
import signal
import sys

import pliant
from pliant.cli.parser import parse
from pliant.errors import InputError, PliantError


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _perform(arguments)
    except (PliantError, OSError) as error:
        message, status = str(error), error.status if isinstance(error, PliantError) else InputError.status
    except KeyboardInterrupt:
        message, status = "Interrupted.", 130
    print(f"pliant: {message}", file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"ok": False, "error": message}))
    return status


def console() -> None:
    """As a process: SIGTERM cleans up as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())


def _perform(arguments: list[str]) -> int:
    given = parse(arguments)
    from pliant.workflows.options import parse_assignments, quieten_mujoco

    quieten_mujoco()
    command, as_json = given.pop("command"), given.pop("json", False)
    workflow = getattr(pliant, "evaluate" if command == "eval" else command)
    result = workflow(settings=parse_assignments(given.pop("set", [])), **given)
    print(json.dumps(result.to_json(), allow_nan=False) if as_json else result)
    if as_json and not result.ok:
        print(result, file=sys.stderr)
    return 0 if result.ok else 1
