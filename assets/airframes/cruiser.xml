<!-- Made by `quad-mj airframe` from a sheet. Body axes: x forward, y left, z up. -->
<mujoco model="cruiser">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" mass="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.0072" group="4"/>
    <!-- dynprm: motor lag in s. user: maximum rpm, diameter in m, advance-ratio slope. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.04" user="9000 0.254 0"/>
  </default>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <inertial pos="0 0 0" mass="1.41" diaginertia="0.05 0.05 0.1"/>
      <geom type="box" size="0.072 0.048 0.0192" rgba="0 0.45 0.7 1"/>
      <site name="imu"/>

      <site name="rotor1" pos="0.169706 -0.169706 0"/>
      <geom type="capsule" size="0.0084" fromto="0 0 0 0.169706 -0.169706 0"/>
      <geom type="cylinder" size="0.0192 0.0168" pos="0.169706 -0.169706 0.0096" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.127 0.00144" pos="0.169706 -0.169706 0.0288" rgba="0.9 0.4 0.05 0.55"/>

      <site name="rotor2" pos="-0.169706 -0.169706 0"/>
      <geom type="capsule" size="0.0084" fromto="0 0 0 -0.169706 -0.169706 0"/>
      <geom type="cylinder" size="0.0192 0.0168" pos="-0.169706 -0.169706 0.0096" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.127 0.00144" pos="-0.169706 -0.169706 0.0288" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor3" pos="-0.169706 0.169706 0"/>
      <geom type="capsule" size="0.0084" fromto="0 0 0 -0.169706 0.169706 0"/>
      <geom type="cylinder" size="0.0192 0.0168" pos="-0.169706 0.169706 0.0096" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.127 0.00144" pos="-0.169706 0.169706 0.0288" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor4" pos="0.169706 0.169706 0"/>
      <geom type="capsule" size="0.0084" fromto="0 0 0 0.169706 0.169706 0"/>
      <geom type="cylinder" size="0.0192 0.0168" pos="0.169706 0.169706 0.0096" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.127 0.00144" pos="0.169706 0.169706 0.0288" rgba="0.9 0.4 0.05 0.55"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 9 0 0 -0.18"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 9 0 0 0.18"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 9 0 0 -0.18"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 9 0 0 0.18"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
