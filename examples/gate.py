"""Gate a folder of joint trajectories in CI: the exit status is 0 only if every CSV file in it passes.

python examples/gate.py trajectories/ --robot iiwa14 --scene cell.xml --config limits.toml
"""

import argparse
import sys
from pathlib import Path

import pliant

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
for option in ("--robot", "--tool", "--base", "--scene", "--config"):
    parser.add_argument(option)
options = vars(parser.parse_args())

files = sorted(file for file in options.pop("folder").rglob("*") if file.suffix.lower() == ".csv")
if not files:
    sys.exit("There are no CSV files to check.")
failed = 0
for file in files:
    try:
        verdict = pliant.check(file, **options)
        print(f"{file}: {verdict}")
        failed += not verdict.ok
    except pliant.InputError as error:
        print(f"{file}: UNREADABLE\n  {error}")
        failed += 1
print(f"{len(files) - failed} of {len(files)} files passed")
sys.exit(1 if failed else 0)
