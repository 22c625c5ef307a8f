<?xml version="1.0"?>
<!-- A made-up six-joint arm with an offset wrist, for the notebook. -->
<robot name="arm">
  <link name="base">
    <inertial><origin xyz="0 0 0.06"/><mass value="4"/><inertia ixx="0.0112" iyy="0.0112" izz="0.0128" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.08" length="0.12"/></geometry></collision>
  </link>
  <link name="shoulder">
    <inertial><origin xyz="0 0 0.06"/><mass value="3.5"/><inertia ixx="0.0073" iyy="0.0073" izz="0.0063" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.06" length="0.12"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.21"/><mass value="4"/><inertia ixx="0.0611" iyy="0.0611" izz="0.0046" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.21"/><geometry><cylinder radius="0.048" length="0.42"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.19"/><mass value="2"/><inertia ixx="0.0248" iyy="0.0248" izz="0.0014" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.19"/><geometry><cylinder radius="0.038" length="0.38"/></geometry></collision>
  </link>
  <link name="wrist1">
    <inertial><origin xyz="0 0 0.03"/><mass value="1"/><inertia ixx="0.0007" iyy="0.0007" izz="0.0008" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.04" length="0.06"/></geometry></collision>
  </link>
  <link name="wrist2">
    <inertial><origin xyz="0 0 0.03"/><mass value="1"/><inertia ixx="0.0007" iyy="0.0007" izz="0.0008" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.04" length="0.06"/></geometry></collision>
  </link>
  <link name="wrist3">
    <inertial><origin xyz="0 0.015 0" rpy="1.5708 0 0"/><mass value="0.3"/><inertia ixx="0.0001" iyy="0.0001" izz="0.0002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.015 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.034" length="0.03"/></geometry></collision>
  </link>
  <link name="tool0"/>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.12"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="150" velocity="2.5"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0.115 0.07"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="150" velocity="2.5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 -0.1 0.42"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="100" velocity="3"/>
  </joint>
  <joint name="pitch" type="revolute">
    <parent link="forearm"/><child link="wrist1"/><origin xyz="0 0.09 0.38"/><axis xyz="0 1 0"/>
    <limit lower="-3.1" upper="3.1" effort="28" velocity="3.2"/>
  </joint>
  <joint name="yaw" type="revolute">
    <parent link="wrist1"/><child link="wrist2"/><origin xyz="0 0 0.07"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="28" velocity="3.2"/>
  </joint>
  <joint name="roll" type="revolute">
    <parent link="wrist2"/><child link="wrist3"/><origin xyz="0 0.05 0.03"/><axis xyz="0 1 0"/>
    <limit lower="-3.1" upper="3.1" effort="28" velocity="3.2"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="wrist3"/><child link="tool0"/><origin xyz="0 0.03 0" rpy="-1.5708 0 0"/>
  </joint>
</robot>
