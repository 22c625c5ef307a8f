"""A contact task of your own: wipe across a drum with 20 N, against friction.

pliant run examples/wipe.py -o out
"""

from dataclasses import dataclass

import numpy as np

import pliant


@dataclass(frozen=True)
class Wipe(pliant.ContactTask):
    # Annotated fields are settings: --set wipe.stiffness=3000
    stiffness: float = 2000.0
    friction: float = 0.3
    top: float = 0.35

    section = "wipe"
    scene = """
    <mujoco>
      <custom><numeric name="contact/drum" data="2000 3"/></custom>
      <worldbody>
        <geom name="drum" type="cylinder" size="0.6 0.15" pos="0 0 -0.25" zaxis="0 1 0" condim="3"/>
      </worldbody>
    </mujoco>"""
    duration = 5.0
    axes = ((0.0, 0.0, -1.0),)  # the tool yields along this, into the surface
    tool_axis = (0.0, 0.0, -1.0)
    target_force = 20.0

    def reference(self, t):
        """Come down to 60 mm below the top, then cross in a straight line: the curve is left to the policy."""
        x = -0.1 + 0.2 * pliant.cruise(t - 1, self.duration - 1, 0.5)
        return np.stack([x, 0 * t, 0.37 - 0.08 * pliant.minimum_jerk(t, 1.0)], axis=-1)

    def configure(self, scene):
        scene.numeric("contact/drum").data = [self.stiffness, 3]
        scene.geom("drum").friction[0] = self.friction
        scene.geom("drum").pos[2] = self.top - 0.6

    def randomized(self, rng):
        stiffness, top = self.stiffness * rng.uniform(0.6, 2), self.top + rng.uniform(-0.005, 0.005)
        return self.replace(stiffness=stiffness, friction=rng.uniform(0.1, 0.5), top=top)

    def reward(self, trace):
        error = -trace.force[..., 2] - self.target_force
        return 1 / (1 + (error / 5) ** 2)
