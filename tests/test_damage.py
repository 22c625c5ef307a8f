"""A damaged or edited run or plan gets a message from every command, and never a traceback or a pass."""

import copy
import json
import random
import shutil
from pathlib import Path

import pytest

import pliant
from pliant import storage
from pliant.policies.ppo.run_folder import refresh_run
from tests.inputs import DATA

MISSING = object()
VALUES = [MISSING, None, "text", [], {}, -1, True, [[1, "a"]], {"a": None}]
PLAN_COMMANDS = [
    "check FOLDER",
    "rehearse FOLDER",
    "rehearse FOLDER --via emulator",
    "play FOLDER --host 127.0.0.1 --log OUT.csv",
    "emulate FOLDER --port 0 --set emulator.wait=0.1",
    f"calibrate FOLDER {DATA / 'format1/log.csv'} -o OUT.toml",
    "export FOLDER --format csv -o OUT.csv --set scene.measured=true",
    "view FOLDER -o OUT.html",
]
RUN_COMMANDS = [
    "eval FOLDER",
    "transfer FOLDER -o OUT",
    "export FOLDER --format numpy -o OUT.py",
    "view FOLDER -o OUT.html",
    "train wall --from FOLDER -o OUT --episodes 0",
]
_TABLES = ("settings", "check", "versions")
"""Large, and all alike inside."""


def places(table, path=()):
    for key, value in table.items():
        yield (*path, key)
        if isinstance(value, dict) and key not in _TABLES:
            yield from places(value, (*path, key))


def damaged(text, values_each, rng):
    """Texts of the manifest with one value missing or replaced, cut short, or no object."""
    manifest = json.loads(text)
    for path in places(manifest):
        for value in [MISSING, None, *rng.sample(VALUES[2:], values_each)]:
            changed = table = copy.deepcopy(manifest)
            for key in path[:-1]:
                table = table[key]
            table[path[-1]] = value
            if value is MISSING:
                del table[path[-1]]
            if json.dumps(changed) != json.dumps(manifest):
                yield json.dumps(changed)
    yield from ("", text[: len(text) // 2], "[]", "null", "1", '"text"', "[" * 100_000)


def outcome(cli, command, folder):
    status, out, said = cli(*command.replace("FOLDER", str(folder)).replace("OUT", str(folder.parent / "out")).split())
    return status, out + said


@pytest.mark.parametrize("source", ["format1/plan", "format2/plan", "format2/run"])
def test_a_sample_of_damage_to_each_key_of_a_hashed_manifest_is_refused(cli, tmp_path, source):
    folder, rng = shutil.copytree(DATA / source, tmp_path / "folder"), random.Random(0)
    (file,) = folder.glob("*.json")
    commands = PLAN_COMMANDS if file.name == "plan.json" else RUN_COMMANDS
    for text in damaged(file.read_text(), 1, rng):
        file.write_text(text)
        status, said = outcome(cli, command := rng.choice(commands), folder)
        assert (status == 2 and said.startswith("pliant: ")) or (status == 1 and "edited" in said), (command, text)
        assert list(tmp_path.iterdir()) == [folder]


def test_damage_to_a_run_without_hashes_is_refused_or_harmless(cli, tmp_path):
    folder, rng = shutil.copytree(DATA / "format1/run", tmp_path / "folder"), random.Random(0)
    for text in damaged((folder / "run.json").read_text(), 1, rng):
        (folder / "run.json").write_text(text)
        status, said = outcome(cli, "export FOLDER --format numpy -o OUT.py --overwrite", folder)
        assert status == 0 or (status == 2 and said.startswith("pliant: ")), text


@pytest.mark.parametrize("file", ["weights.safetensors", "record.safetensors"])
def test_a_run_with_other_numbers_is_refused(cli, tmp_path, file):
    folder = shutil.copytree(DATA / "format2/run", tmp_path / "run")
    storage.write_arrays(folder / file, {name: 2 * array for name, array in storage.read_arrays(folder / file).items()})
    status, _, said = cli("eval", folder)
    assert status == 2 and f"{file} does not match its hash" in said


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_checkpoint_that_is_cut_off_at_any_step_leaves_a_run_that_opens(tmp_path, monkeypatch, upgraded):
    folder = shutil.copytree(DATA / "format1/reach", tmp_path / "run")
    run, rename, seen = pliant.Run.load(folder), Path.replace, []
    if upgraded:
        refresh_run(run, folder)

    def rename_and_open(source, target):
        rename(source, target)
        seen.append(pliant.Run.load(folder).weights["bias0"][0])

    monkeypatch.setattr(Path, "replace", rename_and_open)
    run.weights["bias0"] = run.weights["bias0"] + 1
    run.record["curve.steps"] = run.record["curve.steps"] + 1
    refresh_run(run, folder)
    assert len(seen) >= 4 and seen[-1] == pytest.approx(seen[0] + 1)
