"""The `pliant` command: parse, call one workflow, print."""

import gc
import json
import os
import signal
import sys

import pliant
from pliant.cli.parser import Call, parse
from pliant.errors import InputError, PliantError

_INTERRUPTED = 130
"""The status that shells give after Ctrl-C."""


def console() -> None:
    """Run as a process, in which SIGTERM cleans up as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.argv[1:2] != ["view"]:  # nothing else draws, and MuJoCo's search for OpenGL takes 30 ms
        os.environ.setdefault("MUJOCO_GL", "disable")
    status = main()
    gc.freeze()  # the process ends, so Python need not look through its objects for garbage
    sys.exit(status)


def main(arguments: list[str] | None = None) -> int:
    """Run one command line, by default that of this process. Returns the exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
    try:
        return _perform(parse(arguments))
    except PliantError as error:
        message, status = str(error), error.status
    except OSError as error:
        message, status = str(error), InputError.status
    except KeyboardInterrupt:
        message, status = "Interrupted.", _INTERRUPTED
    print(f"pliant: {message}", file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"ok": False, "error": message}))
    return status


def _perform(call: Call) -> int:
    """Make the call and print its result. Returns the exit status."""
    from pliant.settings import parse_assignments  # loads NumPy

    _quieten_mujoco()
    workflow = getattr(pliant, call.function)
    result = workflow(settings=parse_assignments(call.assignments), **call.keywords)
    if call.as_json:
        print(json.dumps(result.to_json(), allow_nan=False))
        if not result.ok:
            print(result, file=sys.stderr)
    else:
        print(result)
    return 0 if result.ok else PliantError.status


def _quieten_mujoco() -> None:
    """MuJoCo's warnings become pliant's errors, and need no MUJOCO_LOG.TXT beside them."""
    import mujoco

    log = mujoco.MjLogConfig.get()
    log.logto_file = False
    log.logto_console = False
    log.set()
