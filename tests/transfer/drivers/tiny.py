"""A second make, whole: a six-joint arm that is wherever it was last sent, over a springy floor."""

import functools
from dataclasses import replace

import mujoco
import numpy as np

import pliant
from pliant.toolkit.control.controller import RobotState
from pliant.toolkit.control.stability import Loop
from pliant.transfer.drivers.driver import Driver
from pliant.transfer.drivers.servo_model import ServoModel
from tests.inputs import ARMS

ENTRY = f"{__name__}:TinyDriver"
PAD_TOP, PAD_STIFFNESS = 0.2, 2000
PAD = f"""
<mujoco>
  <custom><numeric name="contact/pad" data="{PAD_STIFFNESS} 3"/></custom>
  <worldbody><geom name="pad" type="box" pos="0.5 0 0.1" size="0.1 0.1 0.1" condim="1"/></worldbody>
</mujoco>"""


class TinyServo(ServoModel):
    def lead(self, joints, limits):
        return np.zeros_like(joints)

    def followed(self, targets, limits):
        return targets

    def loop(self):
        return Loop.of_servo(self.servo)

    def describe(self):
        return "none"

    def refitted(self, history, limits):
        return replace(self)  # so that the plan is led and checked again


class TinyDriver(Driver):
    name, arms, robots = "Tiny", "any arm with 6 joints", ("tiny6",)
    port, rate_hz, rate_range_hz = 7, 125, (100, 250)
    servo_model = TinyServo

    def __init__(self, setup, rise=lambda time: 0.0):
        """The pad is `rise(time)` metres higher than planned."""
        self.clock, self.raw_force = self, np.zeros(3)
        self.world, self.rise, self.time = setup.world, rise, 0.0
        self.targets = [wipe().trajectory.joints[0]]
        self.data, self.closed = setup.world.posed(), False

    @classmethod
    def drives(cls, world):
        return world.size == 6

    @classmethod
    def connect(cls, host, port, setup):
        return cls(setup)

    def now(self):
        return self.time

    def wait_until(self, moment):
        self.time = max(self.time, moment)

    def identify(self):
        pass

    def read(self):
        joints = self.targets[-1]
        self.data.qpos[:] = joints
        mujoco.mj_kinematics(self.world.model, self.data)
        point = self.data.site("tool/tip").xpos.copy()
        wrench = np.zeros(6)
        wrench[2] = -PAD_STIFFNESS * max(PAD_TOP + self.rise(self.time) - point[2], 0)
        self.raw_force = wrench[:3]
        return RobotState(self.time, joints, np.zeros(6), wrench, point, np.zeros(3))

    def start(self):
        pass

    def command(self, joints):
        self.targets.append(joints)

    def stop(self):
        pass

    def close(self):
        self.closed = True


@functools.cache
def wipe():
    """Two seconds of a six-joint arm at 125 Hz, in the middle of which it presses the pad by 5 mm."""
    t = np.linspace(0, 2, 60)
    s = pliant.minimum_jerk(t, 2)
    position = np.column_stack([0.5 + 0.03 * s, 0 * s, PAD_TOP - 0.005 + 0.015 * (2 * s - 1) ** 2])
    force = np.outer(PAD_STIFFNESS * np.maximum(PAD_TOP - position[:, 2], 0), [0, 0, -1])
    path = pliant.Waypoints(position, np.tile([0.0, 0, 1, 0], (60, 1)), t, force)
    settings = {"servo.rate_hz": 125, "limits.velocity": 2, "limits.acceleration": 8, "probe.reach": 0.012}
    robot = ARMS / "offset-wrist.xml"
    result = pliant.transfer(path, robot=robot, base="0,0,0", tool="0,0,0.15", scene=PAD, settings=settings)
    assert result.ok, result
    return result.plan
