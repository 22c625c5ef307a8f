"""What every command does with bad input."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train wal -o OUT", 2, "Did you mean wall"),
        ("train wall -o OUT --set wall.stifness=5", 2, "wall.stiffness"),
        ("train wall -o OUT --set wall.stiffness=-5", 2, "outside 10 to"),
        ("train wall -o OUT --set wall.position=nan", 2, "finite number"),
        ("train wall -o OUT --set randomize=maybe", 2, "true or false"),
        ("train wall -o OUT --episodes -3", 2, "outside 0 to"),
        ("train wall -o OUT --config absent.toml", 2, "absent.toml"),
        ("train wall -o OUT --steps 100", 2, "Give --episodes in place of --steps. Or give --algo ppo."),
        ("train wall -o OUT --resume", 2, "Leave out --resume. Or give --algo ppo."),
        ("train wall", 2, "required"),
        ("eval OUT", 2, "is not a run"),
        ("check absent.csv", 2, "Cannot read absent.csv"),
        ("run wall -o OUT --base -1,2", 2, "X,Y,Z"),
        ("run door -o OUT --set admittance.damping=100", 1, "bounce"),
        ("stability 20000", 1, ""),
    ],
)
def test_failures_have_a_status_and_a_cause_and_leave_nothing(cli, tmp_path, arguments, status, message):
    found, _, err = cli(*arguments.replace("OUT", str(tmp_path / "out")).split())
    assert found == status and message in err and not list(tmp_path.iterdir())
