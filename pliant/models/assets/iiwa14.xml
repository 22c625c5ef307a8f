<!-- KUKA LBR iiwa 14 R820. Lengths, ranges, speeds and torques: datasheet. Inertias and accelerations: published
     estimates. Armature: estimated for the iiwa 14 from a similar arm. Shapes: guessed, to enclose the robot. -->
<mujoco model="iiwa14">
  <include file="iiwa_classes.xml"/>
  <custom>
    <!-- 85 85 100 75 130 135 135 degrees per second -->
    <numeric name="velocity_limit" data="1.4835298641951802 1.4835298641951802 1.7453292519943295 1.3089969389957472 2.2689280275926285 2.356194490192345 2.356194490192345"/>
    <numeric name="acceleration_limit" data="8.57 8.57 8.74 11.36 12.23 15.72 15.72"/>
  </custom>
  <worldbody>
    <body name="link0">
      <inertial mass="7.050378" pos="-0.012822 0 0.071507" fullinertia="0.031226 0.039697 0.043102 0 0.000871 0"/>
      <geom name="base" type="cylinder" fromto="0 0 0 0 0 0.1475" size="0.12"/>
      <geom class="cap" fromto="0 0 0 0 0 0.02" size="0.118"/>
      <geom class="shell" type="cylinder" fromto="0 0 0.02 0 0 0.06" size="0.105"/>
      <geom class="shell" pos="0 0 0.06" size="0.105 0.105 0.06"/>
      <geom class="shell" type="cylinder" fromto="0 0 0.06 0 0 0.1475" size="0.082"/>
      <body name="link1" pos="0 0 0.1475">
        <joint name="A1" class="roll" armature="3.38" actuatorfrcrange="-320 320"/>
        <inertial mass="5.289529" pos="0 -0.033795 0.132404" fullinertia="0.042462 0.042838 0.01587 0 0 0.006341"/>
        <geom name="link1" fromto="0 0 0.03 0 0 0.2125" size="0.095"/>
        <geom class="ring" pos="0 0 0.004" size="0.083 0.004"/>
        <geom class="shell" pos="0 0 0.012" size="0.082 0.082 0.1107"/>
        <geom class="shell" type="capsule" fromto="0 -0.008 0.05 0 -0.0282 0.2025" size="0.062"/>
        <geom class="shell" pos="0 -0.0282 0.2125" size="0.0846 0.0658 0.0846"/>
        <geom class="cap" fromto="0 0 0.2125 0 -0.0945 0.2125" size="0.0395"/>
        <body name="link2" pos="0 -0.01 0.2125">
          <joint name="A2" class="bend" armature="3.38" actuatorfrcrange="-320 320"/>
          <inertial mass="5.688888" pos="0.000136 0.047548 0.076322" fullinertia="0.055182 0.053983 0.016523 0 0 0.010034"/>
          <geom name="link2" fromto="0 0.01 0 0 0.01 0.218" size="0.085"/>
          <geom class="shell" pos="0 0.0382 0" size="0.0846 0.0658 0.0846"/>
          <geom class="cap" fromto="0 0.01 0 0 0.1045 0" size="0.0395"/>
          <geom class="shell" type="capsule" fromto="0 0.0382 0.01 0 0.018 0.183" size="0.062"/>
          <geom class="shell" pos="0 0.01 0.222" size="0.072 0.072 0.0972"/>
          <body name="link3" pos="0 0.01 0.228">
            <joint name="A3" class="roll" armature="3.38" actuatorfrcrange="-176 176"/>
            <inertial mass="3.461245" pos="0 0.034913 0.123108" fullinertia="0.02172 0.02073 0.007701 0 0 -0.003845"/>
            <geom name="link3" fromto="0 0 0.03 0 0 0.192" size="0.08"/>
            <geom class="ring" pos="0 0 0.004" size="0.073 0.004"/>
            <geom class="shell" pos="0 0 0.012" size="0.072 0.072 0.0972"/>
            <geom class="shell" type="capsule" fromto="0 0.008 0.05 0 0.0237 0.182" size="0.0521"/>
            <geom class="shell" pos="0 0.0237 0.192" size="0.0711 0.0553 0.0711"/>
            <geom class="cap" fromto="0 0 0.192 0 0.0794 0.192" size="0.0332"/>
            <body name="link4" pos="0 0.0105 0.192">
              <joint name="A4" class="bend" axis="0 -1 0" armature="3.38" actuatorfrcrange="-176 176"/>
              <inertial mass="4.122995" pos="0 -0.039793 0.086944" fullinertia="0.03241 0.030758 0.009883 0 0 -0.006022"/>
              <geom name="link4" fromto="0 -0.0105 0 0 -0.0105 0.19" size="0.075"/>
              <geom class="shell" pos="0 -0.0342 0" size="0.0711 0.0553 0.0711"/>
              <geom class="cap" fromto="0 -0.0105 0 0 -0.0899 0" size="0.0332"/>
              <geom class="shell" type="capsule" fromto="0 -0.0342 0.01 0 -0.0185 0.1625" size="0.0521"/>
              <geom class="shell" pos="0 -0.0105 0.2015" size="0.066 0.066 0.0891"/>
              <body name="link5" pos="0 -0.0105 0.2075">
                <joint name="A5" class="roll" armature="1.32" actuatorfrcrange="-110 110"/>
                <inertial mass="1.563756" pos="0 -0.029824 0.076267" fullinertia="0.008677 0.007297 0.003935 0 0 0.002869"/>
                <geom name="link5" fromto="0 0 0.03 0 0 0.1925" size="0.075"/>
                <geom class="ring" pos="0 0 0.004" size="0.067 0.004"/>
                <geom class="shell" pos="0 0 0.012" size="0.066 0.066 0.0891"/>
                <geom class="shell" type="capsule" fromto="0 -0.008 0.05 0 -0.0222 0.1825" size="0.0488"/>
                <geom class="cap" fromto="0 0 0.1925 0 -0.0745 0.1925" size="0.031"/>
                <body name="link6" pos="0 -0.0707 0.1925">
                  <joint name="A6" class="bend" armature="1.16" actuatorfrcrange="-40 40"/>
                  <inertial mass="2.457878" pos="0 0.07102 0.00495" fullinertia="0.007227 0.006958 0.004734 0 0 0.000318"/>
                  <geom name="link6" type="sphere" pos="0 0.0707 0" size="0.08"/>
                  <geom class="shell" pos="0 0.0707 0.005" size="0.066 0.064 0.074"/>
                  <geom class="ring" pos="0 0.0707 0.056" size="0.053 0.006"/>
                  <body name="link7" pos="0 0.0707 0.091">
                    <joint name="A7" class="last" armature="1.16" actuatorfrcrange="-40 40"/>
                    <inertial mass="0.265331" pos="0 0 0.013782" fullinertia="0.000175 0.000175 0.000306 0 0 0"/>
                    <geom name="link7" type="cylinder" pos="0 0 0.0025" size="0.06 0.0325" group="0"/>
                    <site name="flange" pos="0 0 0.035"/>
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
    <!-- The range of A6 keeps these apart on the robot; only their padded shapes meet. -->
    <exclude body1="link5" body2="link7"/>
  </contact>
  <keyframe>
    <key name="home" qpos="0 0.35 0 -1.22 0 1.57 0"/>
  </keyframe>
</mujoco>
