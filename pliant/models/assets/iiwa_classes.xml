<!-- Shared by both iiwas. Sources of every number are in docs/tasks.md. -->
<mujoco>
  <compiler angle="radian"/>
  <default>
    <!-- Group 3, which viewers hide, holds the padded shapes that collide. Group 2 is for looks alone. -->
    <geom type="capsule" group="3" rgba="0.42 0.44 0.47 1"/>
    <default class="shell">
      <geom type="ellipsoid" contype="0" conaffinity="0" group="2" rgba="0.8 0.81 0.83 1"/>
      <default class="ring"><geom type="cylinder" rgba="1 0.42 0.04 1"/></default>
      <default class="cap"><geom type="cylinder" rgba="0.22 0.23 0.25 1"/></default>
    </default>
    <!-- Ranges: datasheet, exactly 170, 120 and 175 degrees. -->
    <default class="roll"><joint axis="0 0 1" range="-2.9670597283903604 2.9670597283903604"/></default>
    <default class="bend"><joint axis="0 1 0" range="-2.0943951023931953 2.0943951023931953"/></default>
    <default class="last"><joint axis="0 0 1" range="-3.0543261909900767 3.0543261909900767"/></default>
  </default>
  <custom>
    <!-- Wrist to flange face: the standard flange, which is modelled, and the Touch media flange. -->
    <numeric name="flange_lengths" data="0.126 0.152"/>
  </custom>
</mujoco>
