"""Each command and its arguments. An argument is named as the parameter of the function that it goes to."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypedDict


class Argument(TypedDict, total=False):
    """The keywords of argparse's `add_argument`."""

    help: str
    metavar: str
    dest: str
    action: Literal["store_true", "append"]
    type: Callable[[str], object]
    choices: list[str]
    nargs: Literal["?"]
    const: str
    required: bool


class Subcommand(NamedTuple):
    function: str
    """Its name in `pliant`."""
    purpose: str
    positional: dict[str, Argument]
    options: Sequence[str] = ()
    """Keys of `OPTIONS`, beside those of `COMMON`."""
    output: Argument | None = None
    """What `-o` names, if the command has one. It then has `--overwrite` too."""


def _factor(text: str) -> float | str:
    return text if text == "auto" else float(text)


def _output(metavar: str, required: bool = True) -> Argument:
    return {"metavar": metavar, "required": required, "help": "where to write"}


_POSE = "X,Y,Z or X,Y,Z,QW,QX,QY,QZ"
OPTIONS: dict[str, Argument] = {
    "--algo": {"metavar": "NAME", "help": "the learner: by default enac for contact, and ppo for reaching"},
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
    "--config": {"metavar": "FILE.toml", "help": "a file of settings"},
    "--set": {"action": "append", "metavar": "KEY=VALUE", "help": "one setting; may be repeated"},
    "--json": {"action": "store_true", "help": "print one JSON object"},
}
COMMON = ["--config", "--set", "--json"]
"""The options of every command."""
_WORLD = ["--robot", "--site", "--tool", "--base", "--scene"]
_LEARNING = ["--algo", "--seed", "--episodes", "--steps"]
_PLAYING = ["--mode", "--speed", "--air", "--log"]

_REACHING = ", ".join(f"reach-{goal}" for goal in ("fixed", "joints", "point", "pose", "object", "align"))
_TASK: Argument = {
    "metavar": "TASK",
    "help": f"wall, door, {_REACHING}, or a Python file with a contact task of your own",
}
_PLAN: Argument = {"metavar": "PLAN", "help": "a folder that transfer wrote"}

COMMANDS = {
    "run": Subcommand(
        "run",
        "train, transfer, rehearse and report",
        {"task": _TASK},
        [*_WORLD, "--task-frame", *_LEARNING, "--slow-down", "--start", "--goal"],
        _output("DIR"),
    ),
    "train": Subcommand(
        "train",
        "learn a task",
        {"task": _TASK},
        [*_WORLD, "--task-frame", *_LEARNING, "--from", "--resume"],
        _output("RUN"),
    ),
    "eval": Subcommand(
        "evaluate",
        "score a run, on any robot",
        {"run": {"metavar": "RUN", "help": "a folder that train wrote"}},
        [*_WORLD, "--task-frame", "--mode", "--scenes", "--seed", "--trace", "--overwrite", "--task"],
    ),
    "transfer": Subcommand(
        "transfer",
        "place the robot, solve IK, time and check",
        {"source": {"metavar": "RUN|POSES.csv", "help": "a run, or tool poses"}},
        [*_WORLD, "--task-frame", "--place-task", "--slow-down", "--start", "--goal", "--task"],
        _output("PLAN"),
    ),
    "check": Subcommand(
        "check",
        "judge joint samples against the limits and the cell",
        {"source": {"metavar": "PLAN|JOINTS.csv", "help": "a plan, or joint samples"}},
        _WORLD,
    ),
    "rehearse": Subcommand(
        "rehearse",
        "play a plan in simulation",
        {"plan": _PLAN},
        ["--via", *_PLAYING, "--trace", "--overwrite", "--task"],
    ),
    "emulate": Subcommand(
        "emulate",
        "stand in for the robot: a Sunrise Toolbox server on loopback",
        {"plan": {**_PLAN, "nargs": "?"}},
        ["--robot", "--port", "--task"],
    ),
    "play": Subcommand(
        "play",
        "move a real iiwa, or the emulator, under guards",
        {"plan": _PLAN},
        ["--host", "--port", *_PLAYING, "--yes", "--task"],
    ),
    "calibrate": Subcommand(
        "calibrate",
        "estimate the servo's lag and the scene from a log",
        {"plan": _PLAN, "log": {"metavar": "LOG.csv", "help": "the log of a playback of that plan"}},
        ["--task"],
        _output("FILE.toml"),
    ),
    "export": Subcommand(
        "export",
        "write a plan for another controller, or a run's policy for NumPy",
        {"source": {"metavar": "PLAN|RUN", "help": "a plan, or a run"}},
        ["--format", "--task"],
        _output("PATH"),
    ),
    "view": Subcommand(
        "view",
        "watch a motion in a window, or write it as a video or a page",
        {"source": {"metavar": "RUN|PLAN|JOINTS.csv", "help": "a run, a plan, or joint samples"}},
        [*_WORLD, "--task-frame", "--seed", "--task"],
        _output("FILE.mp4|.gif|.html", required=False),
    ),
    "stability": Subcommand(
        "stability",
        "predict whether the admittance bounces in the loop that play uses",
        {"contact": {"metavar": "N/m", "type": float, "help": "the contact's stiffness"}},
    ),
}
