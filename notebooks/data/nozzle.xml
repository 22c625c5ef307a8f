<!-- A glue nozzle, in the flange's frame. -->
<mujoco model="nozzle">
  <worldbody>
    <geom type="cylinder" fromto="0 0 0 0 0 0.07" size="0.025" mass="0.8" rgba="0.8 0.2 0.15 1"/>
    <geom type="capsule" fromto="0 0 0.07 0 0 0.115" size="0.005" mass="0.05"/>
    <site name="tip" pos="0 0 0.12"/>
  </worldbody>
</mujoco>
