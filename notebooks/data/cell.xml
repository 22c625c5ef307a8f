<!-- A workpiece on the floor, and a pillar beside it. -->
<mujoco model="cell">
  <worldbody>
    <geom name="workpiece" type="box" pos="0 0 0.1" size="0.2 0.14 0.1" rgba="0.62 0.66 0.72 1"/>
    <geom name="pillar" type="cylinder" pos="-0.45 0.3 0.6" size="0.06 0.6" rgba="0.9 0.75 0.2 1"/>
  </worldbody>
</mujoco>
