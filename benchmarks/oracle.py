"""The check against Pinocchio and coal, on generated robots, cells and motions. The status is 1 if they disagree."""

import json
import shlex
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.harness import arguments
from tests.oracles import files
from tests.oracles.cases import AIMS, generate
from tests.oracles.comparison import FAULTS, Comparison, ask_pliant, compare
from tests.oracles.motions import MOTIONS
from tests.oracles.truth import judge

CASES = 2000
QUICK_CASES = 50
COLUMNS = ("cases", "unsafe", "safe", "near", "near, refused", *FAULTS)


def command_line(joints, options):
    """Return the shell command that makes the same check."""
    words = ["pliant", "check", str(joints)]
    for name, value in options.items():
        if name == "settings":
            for key, setting in value.items():
                words += ["--set", f"{key}={json.dumps(setting)}"]
        elif isinstance(value, list):
            words.append(f"--{name}={','.join(map(repr, value))}")
        else:
            words += [f"--{name}", value]
    return shlex.join(words)


def keep(seed, folder):
    """Write one case into the folder, print its comparison and its command, and return whether pliant is right."""
    case = generate(seed)
    joints, options = files.write(case, folder)
    comparison = Comparison(case, judge(case), ask_pliant(joints, options))
    print(comparison)
    print(command_line(joints, options))
    return comparison.fault is None


def print_table(title, names, counts):
    print(f"\n| {title} | {' | '.join(COLUMNS)} |")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name in names:
        print(f"| {name} | {' | '.join(str(counts[name][column]) for column in COLUMNS)} |")


def survey(seeds):
    """Print every disagreement and the counts, and return whether there is no disagreement."""
    counts = defaultdict(Counter)
    for seed in seeds:
        case = generate(seed)
        with tempfile.TemporaryDirectory() as folder:
            comparison = compare(case, Path(folder))
        columns = ["cases", comparison.truth]
        if comparison.truth == "near" and not comparison.verdict.ok:
            columns.append("near, refused")
        if comparison.fault:
            columns.append(comparison.fault)
            print(comparison)
            print(f"  its files: python -m benchmarks.oracle --first {seed} --keep case-{seed}", flush=True)
        for row in ("all", case.aim, case.motion.kind, case.arm.format):
            counts[row].update(columns)
    print_table("Aim", AIMS, counts)
    print_table("Motion", MOTIONS, counts)
    print_table("Robot", ["urdf", "mjcf", "all"], counts)
    print("\nA near case is safe by at most 1% or 1 mm, and may be refused.")
    return not any(counts["all"][fault] for fault in FAULTS)


def main():
    options = arguments(
        __doc__,
        **{
            "--first": {"type": int, "default": 0, "help": "the first seed"},
            "--cases": {"type": int, "default": CASES, "help": "how many seeds"},
            "--keep": {"type": Path, "help": "write the first seed's files into this new folder, and check only those"},
        },
    )
    if options.keep:
        if options.keep.exists():
            sys.exit(f"{options.keep} exists: name a new folder.")
        agreed = keep(options.first, options.keep)
    else:
        count = QUICK_CASES if options.quick else options.cases
        agreed = survey(range(options.first, options.first + count))
    sys.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
