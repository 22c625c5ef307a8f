"""The command line's arguments. Each is named as the parameter of the workflow that it goes to."""

import argparse
import re
from typing import Any, NoReturn

from pliant.errors import InputError


def _factor(text: str) -> float | str:
    return text if text == "auto" else float(text)


_POSE = "X,Y,Z or X,Y,Z,QW,QX,QY,QZ"
_OPTIONS: dict[str, dict[str, Any]] = {
    "--algo": {"choices": ["enac", "ppo"], "help": "the learner: by default eNAC for contact, PPO for reaching"},
    "--robot": {"metavar": "R", "help": "two-link, iiwa14, iiwa7, humanoid-arm, or an MJCF or URDF file"},
    "--site": {"metavar": "NAME", "help": "the site or body that is the robot's flange"},
    "--tool": {"metavar": "T", "help": "a POSE in the flange frame, or an MJCF file with a site named tip"},
    "--base": {"metavar": "POSE", "help": f"where the robot is bolted down: {_POSE}"},
    "--task-frame": {"metavar": "POSE", "help": "where the task's frame is in the world"},
    "--place-task": {"action": "store_true", "help": "with --base: search for where the poses should be"},
    "--scene": {"metavar": "CELL.xml", "help": "the cell's obstacles, as MJCF"},
    "--slow-down": {
        "metavar": "F",
        "nargs": "?",
        "type": _factor,
        "const": "auto",
        "help": "stretch time by F, or as far as needed",
    },
    "--seed": {"metavar": "N", "type": int, "help": "0 by default"},
    "--episodes": {"metavar": "N", "type": int, "help": "eNAC: the most episodes to simulate"},
    "--steps": {"metavar": "N", "type": int, "help": "PPO: the most environment steps to simulate"},
    "--resume": {"action": "store_true", "help": "PPO: go on from the last checkpoint in RUN"},
    "--start": {"metavar": "Q1,Q2,...", "help": "reaching: the joints to start from, in radians (home by default)"},
    "--goal": {"metavar": "POSE", "help": "reaching: where to go, in the world; for reach-joints, Q1,Q2,..."},
    "--from": {"metavar": "RUN", "dest": "start_from", "help": "go on from this run's policy"},
    "--mode": {
        "choices": ["policy", "schedule", "trajectory"],
        "help": "how the skill is reused: by default policy in eval, and trajectory on a robot",
    },
    "--scenes": {"metavar": "N", "type": int, "help": "draw N unseen scenes with noise, or N goals"},
    "--trace": {"metavar": "FILE.csv", "help": "write the motion and force over time"},
    "--overwrite": {"action": "store_true", "help": "replace what is there, unless it is an input"},
    "--task": {"metavar": "FILE", "help": "the task file that a run or plan may execute, if you did not train it"},
    "--via": {"choices": ["servo", "emulator"], "help": "what plays the samples (servo by default)"},
    "--host": {"metavar": "H", "required": True, "help": "the robot's address; 127.0.0.1 for the emulator"},
    "--port": {"metavar": "N", "type": int, "help": "30001 by default"},
    "--speed": {"metavar": "F", "type": float, "help": "a share of the plan's speed, from 0.02 to 1"},
    "--air": {"action": "store_true", "help": "draw the path back until it touches nothing"},
    "--yes": {"action": "store_true", "help": "move the arm without asking first"},
    "--log": {"metavar": "LOG.csv", "help": "a new file for what was sent and measured"},
    "--format": {
        "required": True,
        "choices": ["csv", "ros2", "numpy"],
        "help": "csv or ros2 of a plan; numpy of a run",
    },
    "log": {"metavar": "LOG.csv", "help": "the log of a playback of that plan"},
}
_WORLD = ["--robot", "--site", "--tool", "--base", "--scene"]
_LEARNING = ["--algo", "--seed", "--episodes", "--steps"]
_REACHING = ", ".join(f"reach-{goal}" for goal in ("fixed", "joints", "point", "pose", "object", "align"))
_TASK = ("task", "TASK", f"wall, door, {_REACHING}, or a Python file with a contact task of your own")
_PLAN = ("plan", "PLAN", "a folder that transfer wrote")
_PLAYING = ["--mode", "--speed", "--air", "--log"]
_COMMANDS = {
    # name: (what it does, (parameter, metavar, help) of its argument, what -o names, options)
    "run": (
        "train, transfer, rehearse and report",
        _TASK,
        "DIR",
        [*_WORLD, "--task-frame", *_LEARNING, "--slow-down", "--start", "--goal"],
    ),
    "train": ("learn a task", _TASK, "RUN", [*_WORLD, "--task-frame", *_LEARNING, "--from", "--resume"]),
    "eval": (
        "score a run, on any robot",
        ("run", "RUN", "a folder that train wrote"),
        None,
        [*_WORLD, "--task-frame", "--mode", "--scenes", "--seed", "--trace", "--overwrite", "--task"],
    ),
    "transfer": (
        "place the robot, solve IK, time and check",
        ("source", "RUN|POSES.csv", "a run, or tool poses"),
        "PLAN",
        [*_WORLD, "--task-frame", "--place-task", "--slow-down", "--start", "--goal", "--task"],
    ),
    "check": (
        "judge joint samples against the limits and the cell",
        ("source", "PLAN|JOINTS.csv", "a plan, or joint samples"),
        None,
        _WORLD,
    ),
    "rehearse": ("play a plan in simulation", _PLAN, None, ["--via", *_PLAYING, "--trace", "--overwrite", "--task"]),
    "emulate": (
        "stand in for the robot: a Sunrise Toolbox server on loopback",
        _PLAN,
        None,
        ["--robot", "--port", "--task"],
    ),
    "play": (
        "move a real iiwa, or the emulator, under guards",
        _PLAN,
        None,
        ["--host", "--port", *_PLAYING, "--yes", "--task"],
    ),
    "calibrate": ("estimate the servo's lag and the scene from a log", _PLAN, "FILE.toml", ["log", "--task"]),
    "export": (
        "write a plan for another controller, or a run's policy for NumPy",
        ("source", "PLAN|RUN", "a plan, or a run"),
        "PATH",
        ["--format", "--task"],
    ),
    "view": (
        "watch a motion in a window, or write it as a video or a page",
        ("source", "RUN|PLAN|JOINTS.csv", "a run, a plan, or joint samples"),
        "FILE.mp4|.gif|.html",
        [*_WORLD, "--task-frame", "--seed", "--task"],
    ),
    "stability": (
        "predict whether the admittance bounces in the loop that play uses",
        ("contact", "N/m", "the contact's stiffness"),
        None,
        [],
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: list[str]) -> dict[str, Any]:
    """Only what was given, so that every default lives in its workflow."""
    parser = _Parser(
        "pliant",
        description="Learn arm skills in MuJoCo and carry them to a real robot.",
        epilog="Exit status: 0 done and passed; 1 a check or a rehearsal failed, no solution exists or playback"
        " was stopped; 2 bad usage or input.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, (parameter, metavar, meaning), output, options) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS)
        kind: dict[str, Any] = {"nargs": "?"} if name == "emulate" else {"type": float if metavar == "N/m" else str}
        command.add_argument(parameter, metavar=metavar, help=meaning, **kind)
        if output:
            command.add_argument("-o", "--out", required=name != "view", metavar=output, help="where to write")
            command.add_argument("--overwrite", **_OPTIONS["--overwrite"])
        for option in options:
            command.add_argument(option, **_OPTIONS[option])
        command.add_argument("--config", metavar="FILE.toml", help="a file of settings")
        command.add_argument("--set", action="append", metavar="KEY=VALUE", help="one setting; may be repeated")
        command.add_argument("--json", action="store_true", help="print one JSON object")
    joined: list[str] = []
    for argument in arguments:  # argparse would take the pose -0.2,0,0 for an option
        if joined and joined[-1].startswith("--") and joined[-1] in _OPTIONS and re.match(r"-[\d.]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return vars(parser.parse_args(joined))
