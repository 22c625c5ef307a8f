<?xml version="1.0"?>
<robot name="scara">
  <link name="base_link">
    <visual><geometry><mesh filename="package://scara/meshes/absent.dae"/></geometry></visual>
    <collision><origin xyz="0 0 0.25"/><geometry><cylinder radius="0.06" length="0.5"/></geometry></collision>
  </link>
  <link name="upper">
    <inertial><origin xyz="0.2 0 0"/><mass value="3"/><inertia ixx="0.01" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.08 0.05"/></geometry></collision>
  </link>
  <link name="fore">
    <inertial><origin xyz="0.15 0 0"/><mass value="2"/><inertia ixx="0.01" iyy="0.03" izz="0.03" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.3 0.06 0.05"/></geometry></collision>
  </link>
  <link name="quill">
    <inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><cylinder radius="0.012" length="0.2"/></geometry></collision>
  </link>
  <link name="tool0"/>
  <joint name="shoulder" type="revolute">
    <parent link="base_link"/><child link="upper"/><origin xyz="0 0 0.55"/><axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="60" velocity="2.5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="fore"/><origin xyz="0.4 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-2.4" upper="2.4" effort="40" velocity="3"/>
  </joint>
  <joint name="lift" type="prismatic">
    <parent link="fore"/><child link="quill"/><origin xyz="0.3 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="0" upper="0.3" effort="150" velocity="0.8"/>
  </joint>
  <joint name="tip" type="fixed">
    <parent link="quill"/><child link="tool0"/><origin xyz="0 0 -0.1" rpy="0 3.141592653589793 0"/>
  </joint>
</robot>
