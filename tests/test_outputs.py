"""No command loses a file: not unasked, and not one of its inputs even with --overwrite."""

import shutil
from pathlib import Path

import pytest

import pliant
from pliant.errors import InputError
from tests.inputs import DATA

STORED = DATA / "format1"
EXPORT = "export out/plan --set scene.measured=true --format"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A job's folder, a second plan, and a user's files, with links to some."""
    monkeypatch.chdir(tmp_path)
    for name, source in (("out/run", "run"), ("out/plan", "plan"), ("other", "plan")):
        shutil.copytree(STORED / source, name)
    shutil.copy(STORED / "log.csv", "log.csv")
    files = {"out/report.html": "", "mine.csv": "mine", "site.toml": "", "site.html": "", "cell.xml": "<mujoco/>"}
    files |= {"notes/report.html": "mine", "notes/poses.csv": "mine", "bag/metadata.yaml": "", "bag/mine.yaml": ""}
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    for link, target in (("link", "out/run"), ("poses.csv", "other/poses.csv"), ("alias.csv", "site.toml")):
        Path(link).symlink_to(target)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval out/run --trace mine.csv", "--overwrite"),
        ("rehearse out/plan --trace mine.csv", "--overwrite"),
        ("rehearse out/plan --via emulator --log mine.csv --overwrite", "never overwritten"),
        ("rehearse out/plan --via emulator --log new.csv --trace ./new.csv", "both name"),
        ("rehearse out/plan --via emulator --log out/plan/floor_map.svg", "part of"),
        ("rehearse out/plan --trace out/plan/joints.csv --overwrite", "part of"),
        ("rehearse out/plan --trace poses.csv --overwrite", "part of"),
        ("rehearse out/plan --config site.toml --trace alias.csv --overwrite", "an input"),
        ("eval out/run --trace link/run.json --overwrite", "part of"),
        ("eval out/run --robot iiwa14 --scene cell.xml --trace cell.xml --overwrite", "an input"),
        ("transfer out/run -o out/run --overwrite", "an input"),
        ("transfer out/run -o out --overwrite", "an input"),
        ("transfer link -o other/../out --overwrite", "an input"),
        ("transfer out/run -o link --overwrite", "an input"),
        ("transfer other/poses.csv -o other --overwrite", "an input"),
        ("transfer poses.csv -o other --overwrite", "an input"),
        ("transfer out/run -o other --robot other/model.mjz --overwrite", "an input"),
        ("transfer out/run -o notes --overwrite", "would be lost"),
        ("train wall --from link -o out/run --overwrite", "an input"),
        ("train wall --algo ppo --from out/run -o out --overwrite", "an input"),
        ("run wall -o out --scene out/plan/model.mjz --overwrite", "an input"),
        ("calibrate out/plan log.csv -o site.toml --config site.toml --overwrite", "an input"),
        ("calibrate out/plan log.csv -o out/plan/plan.json --overwrite", "part of"),
        (f"{EXPORT} csv -o other/joints.csv --overwrite", "part of"),
        (f"{EXPORT} csv -o site.toml --config site.toml --overwrite", "an input"),
        (f"{EXPORT} ros2 -o bag --overwrite", "no bag that pliant wrote"),
        ("view out/plan/joints.csv --config site.html -o site.html --overwrite", "an input"),
    ],
)
def test_an_output_that_would_lose_data_is_refused(cli, desk, command, cause):
    before = contents(desk)
    status, _, said = cli(*command.split())
    assert status == 2 and cause in said and contents(desk) == before


def test_a_run_in_memory_still_guards_its_folder(desk):
    with pytest.raises(InputError, match="an input"):
        pliant.transfer(pliant.Run.load("out/run"), "out", overwrite=True)


def test_what_is_asked_for_is_replaced(cli, desk):
    assert cli("rehearse", "out/plan", "--trace", "mine.csv", "--overwrite")[0] == 0
    assert Path("mine.csv").read_text().startswith("t,x,y,z,force")
    assert cli("eval", "out/run", "--trace", "out/run/trace.csv")[0] == 0
    Path("other").rename("iiwa14")
    assert cli("transfer", "out/run", "--robot", "iiwa14", "-o", "iiwa14", "--overwrite")[0] == 0
