<!-- The waist and right arm of JVRC-1, with the pelvis fixed. Offsets, ranges, inertias, armature and damping: its
     published model. Torque and speed limits, shapes and the height of the pelvis: guessed. -->
<mujoco model="humanoid-arm">
  <compiler angle="radian"/>
  <default>
    <joint damping="0.2"/>
    <geom type="capsule" size="0.045" rgba="0.2 0.45 0.7 1"/>
    <!-- Group 3, which viewers hide, collides. Group 2 is for looks alone: nothing keeps the arm off the head. -->
    <default class="trunk"><geom size="0.12" group="3"/></default>
    <default class="trim">
      <geom contype="0" conaffinity="0" group="2" rgba="0.22 0.23 0.25 1"/>
      <default class="shell"><geom type="ellipsoid" rgba="0.8 0.81 0.83 1"/></default>
      <default class="finger"><geom type="box" rgba="1 0.42 0.04 1"/></default>
    </default>
  </default>
  <custom>
    <numeric name="velocity_limit" data="3"/>
    <!-- In rad/s², guessed. It tunes the reaching controller and is no limit: a check leaves acceleration unchecked. -->
    <numeric name="reaching_acceleration" data="30"/>
  </custom>
  <worldbody>
    <body name="pelvis" pos="0 0 0.85">
      <geom name="pelvis" class="trunk" fromto="0 0 0 0 0 0.1"/>
      <geom name="stand" class="trim" type="cylinder" fromto="0 0 -0.85 0 0 0" size="0.03"/>
      <geom class="trim" type="cylinder" fromto="0 0 -0.85 0 0 -0.83" size="0.2"/>
      <geom class="shell" pos="0 0 0.02" size="0.105 0.12 0.11"/>
      <geom class="trim" fromto="0 0 0.05 0 0 0.2" size="0.07"/>
      <body name="waist" pos="0 0 0.192">
        <joint name="waist_yaw" axis="0 0 1" range="-0.7854 0.7854" armature="0.1221" actuatorfrcrange="-100 100"/>
        <inertial mass="1" pos="0 0 -0.07" diaginertia="0.0017 0.0017 0.0032"/>
        <body name="torso">
          <joint name="waist_pitch" axis="0 1 0" range="-0.5236 1.0472" armature="0.1813" actuatorfrcrange="-150 150"/>
          <inertial mass="10" pos="0.02 0 0.24" diaginertia="0.157 0.101 0.137"/>
          <geom name="torso" class="trunk" fromto="0 0 0 0 0 0.33"/>
          <geom name="collar" class="trim" fromto="0 0.18 0.33 0 -0.24 0.33" size="0.035"/>
          <geom class="shell" pos="0 0 0.19" size="0.1 0.12 0.19"/>
          <geom class="shell" pos="0 0 0.3" size="0.1 0.17 0.085"/>
          <geom class="trim" type="sphere" pos="0 0.2 0.33" size="0.055"/>
          <geom class="trim" fromto="0 0 0.33 0 0 0.44" size="0.03"/>
          <geom name="head" class="shell" pos="0 0 0.48" size="0.075 0.07 0.08"/>
          <geom class="trim" fromto="0.052 -0.03 0.49 0.052 0.03 0.49" size="0.024"/>
          <body name="shoulder" pos="0 -0.24 0.33">
            <joint name="shoulder_pitch" axis="0 1 0" range="-3.1416 1.0472" armature="0.1210" actuatorfrcrange="-100 100"/>
            <inertial mass="1" pos="0 0 0" diaginertia="0.00196 0.00196 0.00196"/>
            <body name="shoulder_yoke">
              <joint name="shoulder_roll" axis="1 0 0" range="-1.7453 0.1745" armature="0.1210" actuatorfrcrange="-100 100"/>
              <inertial mass="1" pos="0 0 0" diaginertia="0.00196 0.00196 0.00196"/>
              <body name="upper_arm">
                <joint name="shoulder_yaw" axis="0 0 1" range="-1.5708 1.5708" armature="0.1231" actuatorfrcrange="-50 50"/>
                <inertial mass="2" pos="-0.01 0 -0.19" diaginertia="0.01365 0.0146 0.00635"/>
                <geom name="upper_arm" fromto="0 0 0 0.004 0 -0.305"/>
                <geom class="trim" type="sphere" size="0.058"/>
                <body name="forearm" pos="0.004 0 -0.305">
                  <joint name="elbow_pitch" axis="0 1 0" range="-2.5307 0" armature="0.1054" actuatorfrcrange="-50 50"/>
                  <inertial mass="1" pos="-0.02 0 -0.1" diaginertia="0.0107 0.0107 0.0027"/>
                  <geom name="forearm" fromto="0 0 0 -0.004 0 -0.239"/>
                  <geom class="trim" type="cylinder" fromto="0 -0.05 0 0 0.05 0" size="0.047"/>
                  <body name="wrist" pos="-0.004 0 -0.239">
                    <joint name="elbow_yaw" axis="0 0 1" range="-1.9199 1.9199" armature="0.1240" actuatorfrcrange="-30 30"/>
                    <inertial mass="1" pos="0 0 0" diaginertia="0.00064 0.00064 0.00064"/>
                    <body name="wrist_yoke">
                      <joint name="wrist_roll" axis="1 0 0" range="-1.9199 1.9199" armature="0.0876" actuatorfrcrange="-30 30"/>
                      <inertial mass="0.5" pos="0 0 0" diaginertia="0.00032 0.00032 0.00032"/>
                      <body name="hand">
                        <joint name="wrist_yaw" axis="0 0 1" range="-2.6180 2.6180" armature="0.1240" actuatorfrcrange="-30 30"/>
                        <inertial mass="0.5" pos="0 0.01 -0.06" diaginertia="0.00046 0.00076 0.00046"/>
                        <geom name="hand" fromto="0 0 0 0 0 -0.082" group="3"/>
                        <geom class="trim" type="cylinder" fromto="0 0 -0.02 0 0 -0.065" size="0.03"/>
                        <geom class="finger" pos="0 0 -0.072" size="0.018 0.044 0.008"/>
                        <geom class="finger" pos="0 0.038 -0.104" size="0.011 0.005 0.028"/>
                        <geom class="finger" pos="0 -0.038 -0.104" size="0.011 0.005 0.028"/>
                        <!-- The grasp frame: its x points out of the hand. -->
                        <site name="flange" pos="0 0 -0.127" quat="1 0 1 0"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <!-- Neighbours that meet at a joint of several axes. -->
    <exclude body1="pelvis" body2="torso"/>
    <exclude body1="forearm" body2="hand"/>
  </contact>
  <keyframe>
    <key name="home" qpos="0 0 0 -0.3 0 -1.2 0 0 0"/>
  </keyframe>
</mujoco>
