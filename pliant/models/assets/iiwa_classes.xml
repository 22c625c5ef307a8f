<!-- Shared by both iiwas. Sources of every number are in docs/tasks.md. -->
<mujoco>
  <compiler angle="radian"/>
  <default>
    <geom type="capsule" rgba="0.78 0.79 0.8 1"/>
    <default class="painted"><geom rgba="1 0.42 0.04 1"/></default>
    <default class="trim"><geom type="cylinder" contype="0" conaffinity="0" group="2" rgba="0.16 0.17 0.19 1"/></default>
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
