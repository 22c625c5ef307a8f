<!-- KUKA LBR iiwa 7 R800. Lengths, ranges, speeds and torques: datasheet. Inertias and accelerations: published
     estimates. Armature: estimated for the iiwa 14 from a similar arm. Shapes: guessed, to enclose the robot. -->
<mujoco model="iiwa7">
  <include file="iiwa_classes.xml"/>
  <custom>
    <!-- 98 98 100 130 140 180 180 degrees per second -->
    <numeric name="velocity_limit" data="1.710422666954443 1.710422666954443 1.7453292519943295 2.2689280275926285 2.443460952792061 3.141592653589793 3.141592653589793"/>
    <numeric name="acceleration_limit" data="8.65 5.44 5.69 11.01 11.78 13.76 13.17"/>
  </custom>
  <worldbody>
    <body name="link0">
      <inertial mass="4.855658" pos="-0.012857 0 0.069964" fullinertia="0.017839 0.022294 0.021334 0 0.000781 0"/>
      <geom name="base" type="cylinder" fromto="0 0 0 0 0 0.1475" size="0.12"/>
      <geom class="cap" fromto="0 0 0 0 0 0.02" size="0.118"/>
      <geom class="shell" type="cylinder" fromto="0 0 0.02 0 0 0.06" size="0.105"/>
      <geom class="shell" pos="0 0 0.06" size="0.105 0.105 0.06"/>
      <geom class="shell" type="cylinder" fromto="0 0 0.06 0 0 0.1475" size="0.082"/>
      <body name="link1" pos="0 0 0.1475">
        <joint name="A1" class="roll" armature="3.38" actuatorfrcrange="-176 176"/>
        <inertial mass="3.394011" pos="0 -0.034819 0.123299" fullinertia="0.021383 0.020403 0.007563 0 0 0.003797"/>
        <geom name="link1" fromto="0 0 0.03 0 0 0.1925" size="0.095"/>
        <geom class="ring" pos="0 0 0.004" size="0.083 0.004"/>
        <geom class="shell" pos="0 0 0.012" size="0.082 0.082 0.1107"/>
        <geom class="shell" type="capsule" fromto="0 -0.008 0.05 0 -0.0282 0.1825" size="0.062"/>
        <geom class="shell" pos="0 -0.0282 0.1925" size="0.0846 0.0658 0.0846"/>
        <geom class="cap" fromto="0 0 0.1925 0 -0.0945 0.1925" size="0.0395"/>
        <body name="link2" pos="0 -0.0105 0.1925">
          <joint name="A2" class="bend" armature="3.38" actuatorfrcrange="-176 176"/>
          <inertial mass="4.031991" pos="0 0.039793 0.086944" fullinertia="0.031697 0.03008 0.009666 0 0 0.005889"/>
          <geom name="link2" fromto="0 0.0105 0 0 0.0105 0.1975" size="0.085"/>
          <geom class="shell" pos="0 0.0387 0" size="0.0846 0.0658 0.0846"/>
          <geom class="cap" fromto="0 0.0105 0 0 0.105 0" size="0.0395"/>
          <geom class="shell" type="capsule" fromto="0 0.0387 0.01 0 0.0185 0.1625" size="0.062"/>
          <geom class="shell" pos="0 0.0105 0.2015" size="0.072 0.072 0.0972"/>
          <body name="link3" pos="0 0.0105 0.2075">
            <joint name="A3" class="roll" armature="3.38" actuatorfrcrange="-110 110"/>
            <inertial mass="3.394011" pos="0 0.034819 0.123299" fullinertia="0.021383 0.020403 0.007563 0 0 -0.003797"/>
            <geom name="link3" fromto="0 0 0.03 0 0 0.1925" size="0.08"/>
            <geom class="ring" pos="0 0 0.004" size="0.073 0.004"/>
            <geom class="shell" pos="0 0 0.012" size="0.072 0.072 0.0972"/>
            <geom class="shell" type="capsule" fromto="0 0.008 0.05 0 0.0237 0.1825" size="0.0521"/>
            <geom class="shell" pos="0 0.0237 0.1925" size="0.0711 0.0553 0.0711"/>
            <geom class="cap" fromto="0 0 0.1925 0 0.0794 0.1925" size="0.0332"/>
            <body name="link4" pos="0 0.0105 0.1925">
              <joint name="A4" class="bend" axis="0 -1 0" armature="3.38" actuatorfrcrange="-110 110"/>
              <inertial mass="4.031989" pos="0 -0.039793 0.086944" fullinertia="0.031695 0.030079 0.009665 0 0 -0.005889"/>
              <geom name="link4" fromto="0 -0.0105 0 0 -0.0105 0.19" size="0.075"/>
              <geom class="shell" pos="0 -0.0342 0" size="0.0711 0.0553 0.0711"/>
              <geom class="cap" fromto="0 -0.0105 0 0 -0.0899 0" size="0.0332"/>
              <geom class="shell" type="capsule" fromto="0 -0.0342 0.01 0 -0.0185 0.1625" size="0.0521"/>
              <geom class="shell" pos="0 -0.0105 0.2015" size="0.066 0.066 0.0891"/>
              <body name="link5" pos="0 -0.0105 0.2075">
                <joint name="A5" class="roll" armature="1.32" actuatorfrcrange="-110 110"/>
                <inertial mass="1.529239" pos="0 -0.029824 0.076267" fullinertia="0.008485 0.007136 0.003848 0 0 0.002806"/>
                <geom name="link5" fromto="0 0 0.03 0 0 0.1925" size="0.075"/>
                <geom class="ring" pos="0 0 0.004" size="0.067 0.004"/>
                <geom class="shell" pos="0 0 0.012" size="0.066 0.066 0.0891"/>
                <geom class="shell" type="capsule" fromto="0 -0.008 0.05 0 -0.0222 0.1825" size="0.0488"/>
                <geom class="cap" fromto="0 0 0.1925 0 -0.0745 0.1925" size="0.031"/>
                <body name="link6" pos="0 -0.0707 0.1925">
                  <joint name="A6" class="bend" armature="1.16" actuatorfrcrange="-40 40"/>
                  <inertial mass="2.403626" pos="0 0.07102 0.00495" fullinertia="0.007067 0.006804 0.004629 0 0 0.000311"/>
                  <geom name="link6" type="sphere" pos="0 0.0707 0" size="0.08"/>
                  <geom class="shell" pos="0 0.0707 0.005" size="0.066 0.064 0.074"/>
                  <geom class="ring" pos="0 0.0707 0.056" size="0.053 0.006"/>
                  <body name="link7" pos="0 0.0707 0.091">
                    <joint name="A7" class="last" armature="1.16" actuatorfrcrange="-40 40"/>
                    <inertial mass="0.259474" pos="0 0 0.013782" fullinertia="0.000171 0.000171 0.000299 0 0 0"/>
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
