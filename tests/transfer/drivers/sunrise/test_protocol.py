"""The text on the wire."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pliant.transfer.drivers.sunrise import protocol


@pytest.mark.parametrize(
    "text", ["0.001", "9.9E-4", "-1.2E-5", "-0.0", "400.0", "1.0E7", "1.0E-4", "9999999.0", "NaN", "-Infinity"]
)
def test_numbers_are_written_as_java_writes_them(text):
    assert protocol.java_text(float(text)) == text


def test_any_number_survives_the_wire():
    rng = np.random.default_rng(0)
    for number in (rng.standard_normal(2000) * 10.0 ** rng.integers(-30, 30, 2000)).tolist():
        assert protocol.java_number(protocol.java_text(number)) == number


def test_poses_follow_kukas_angles():
    angles = np.random.default_rng(0).uniform(-3, 3, (50, 3))
    angles[:10, 1] = np.pi / 2
    for abc in angles:
        T = protocol.to_pose(np.array([100, 200, 300, *abc]))
        assert np.allclose(T[:3, :3], Rotation.from_euler("ZYX", abc).as_matrix()) and np.allclose(
            T[:3, 3], [0.1, 0.2, 0.3]
        )
        assert np.allclose(protocol.to_pose(np.array(protocol.from_pose(T))), T)


@pytest.mark.parametrize("target", [[np.nan] * 7, [np.inf] * 7, [0.0] * 6])
def test_no_unusable_target_can_be_put_into_words(target):
    with pytest.raises(ValueError, match="no joint target"):
        protocol.request("jf", np.array(target))
