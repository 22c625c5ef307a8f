<!-- Shows the goal of reach-point and reach-pose: the task frame, with its x, y and z in red, green and blue. -->
<mujoco model="marker">
  <default><site type="capsule" size="0.004"/></default>
  <worldbody>
    <site name="goal" type="sphere" size="0.012" rgba="1 0.85 0.1 1"/>
    <site fromto="0 0 0 0.08 0 0" rgba="0.9 0.1 0.1 1"/>
    <site fromto="0 0 0 0 0.08 0" rgba="0.1 0.7 0.1 1"/>
    <site fromto="0 0 0 0 0 0.08" rgba="0.1 0.2 0.9 1"/>
  </worldbody>
</mujoco>
