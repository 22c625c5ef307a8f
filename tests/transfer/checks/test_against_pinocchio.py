"""The check against Pinocchio and coal on a seeded sample. `python -m benchmarks.oracle` takes a large one."""

from copy import deepcopy

import numpy as np
import pinocchio as pin
import pytest
from scipy.interpolate import BPoly

from tests.oracles import files
from tests.oracles.cases import generate
from tests.oracles.comparison import Comparison, Verdict, ask_pliant, compare
from tests.oracles.description import Motion
from tests.oracles.distances import Distances
from tests.oracles.following import follow
from tests.oracles.mechanism import Mechanism
from tests.oracles.truth import KINDS, Margin, judge, pairs_to_check

SEEDS = range(150)
RARE = {  # kinds of case that the first seeds lack
    204: "friction at the last row",
    289: "a base 0.4 mm in its table",
    781: "rows that are mostly, but not all, within 10 ms",
    814: "the static torque between two rows",
    989: "the static torque on the lines between close rows",
    1051: "a mast on a base that carries a spacer",
    1298: "the torque at rest before dense rows",
    1499: "a mast on the base's own link",
    200832: "the torque where dry friction turns round",
}


def first_case(is_wanted):
    return next(case for case in map(generate, SEEDS) if is_wanted(case))


@pytest.mark.parametrize("seed", [*SEEDS, *RARE])
def test_the_verdict_and_its_kinds_agree_with_the_oracle(seed, tmp_path):
    comparison = compare(generate(seed), tmp_path)
    assert comparison.fault is None, str(comparison)


def test_a_check_that_is_told_the_wrong_limit_is_caught(tmp_path):
    strong = first_case(lambda case: case.aim == "clear")
    weak = deepcopy(strong)
    weak.arm.limits.torque /= 4
    told_strong = ask_pliant(*files.write(strong, tmp_path / "strong"))
    told_weak = ask_pliant(*files.write(weak, tmp_path / "weak"))
    assert Comparison(weak, judge(weak), told_strong).fault == "false pass"
    assert Comparison(strong, judge(strong), told_weak).fault == "false refusal"


@pytest.mark.parametrize(
    ("torque_margin", "verdict", "fault"),
    [
        (-0.1, Verdict(True), "false pass"),
        (-0.1, Verdict(False, {"torque"}), None),
        (-0.1, Verdict(False, {"velocity"}), "missed kind"),
        (-0.1, Verdict(False, {"torque", "velocity"}), "wrong kind"),
        (-0.1, Verdict(False, declined="an error"), "false refusal"),
        (0.9, Verdict(True), None),
        (0.9, Verdict(False, {"torque"}), None),
        (1.1, Verdict(False, {"torque"}), "false refusal"),
    ],
)
def test_each_kind_of_disagreement_is_named(torque_margin, verdict, fault):
    margins = {kind: Margin(50, 50, "") for kind in KINDS} | {"torque": Margin(torque_margin, torque_margin, "")}
    assert Comparison(None, margins, verdict).fault == fault


@pytest.mark.parametrize("aim", ["obstacle", "self"])
def test_the_oracle_finds_a_distance_as_small_as_a_plain_sweep_does(aim):
    case = first_case(lambda case: case.aim == aim)
    mechanism = Mechanism(case)
    moving = [(first, second) for first, second in pairs_to_check(mechanism) if first.link or second.link]
    distances = Distances(mechanism, moving)
    path = follow(case.motion).paths[0]
    found = distances.along([path], within=0)[0].distance
    poses = path(np.linspace(path.x[0], path.x[-1], 1000))
    swept = min(distances.at(index, q) for q in poses for index in range(len(moving)))
    assert swept - 5e-4 < found < swept + 1e-6


def test_the_oracle_has_the_dynamics_that_pinocchio_reads_from_its_urdf(tmp_path):
    def is_plain_urdf(case):
        joints = [link.joint for link in case.arm.links if link.joint]
        is_plain = all(joint.kind != "continuous" and not joint.is_finger for joint in joints)
        return is_plain and case.arm.format == "urdf" and case.base is None and case.tool.kind == "none"

    case = first_case(is_plain_urdf)
    _, arguments = files.write(case, tmp_path)
    read = pin.buildModelFromUrdf(arguments["robot"])
    built = Mechanism(case).model
    q, v, a = np.random.default_rng(0).normal(size=(3, built.nq))
    assert pin.rnea(built, built.createData(), q, v, a) == pytest.approx(pin.rnea(read, read.createData(), q, v, a))


def test_the_oracle_has_the_quintic_pieces_of_scipy():
    t = np.array([0, 0.5, 2])
    q, v, a = np.random.default_rng(0).normal(size=(3, 3, 1))
    expected = BPoly.from_derivatives(t, np.stack([q, v, a], axis=1))
    times = np.linspace(0, 2, 41)
    assert follow(Motion("accelerations", t, q, v, a)).paths[0](times) == pytest.approx(expected(times))
