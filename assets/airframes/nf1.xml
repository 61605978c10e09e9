<!-- Made by `quad-mj airframe` from a sheet. Body axes: x forward, y left, z up. -->
<mujoco model="nf1">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" mass="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.00320035" group="4"/>
    <!-- dynprm: motor lag in s. user: maximum rpm, diameter in m, advance-ratio slope. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.04" user="25038 0.119 0"/>
  </default>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <inertial pos="0 0 0" mass="0.391" diaginertia="0.000769 0.001043 0.001552"/>
      <geom type="box" size="0.0320035 0.0213357 0.00853426" rgba="0 0.45 0.7 1"/>
      <site name="imu"/>

      <site name="rotor1" pos="0.0805 -0.07 0"/>
      <geom type="capsule" size="0.00373374" fromto="0 0 0 0.0805 -0.07 0"/>
      <geom type="cylinder" size="0.00853426 0.00746748" pos="0.0805 -0.07 0.00426713" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0595 0.00064007" pos="0.0805 -0.07 0.0128014" rgba="0.9 0.4 0.05 0.55"/>

      <site name="rotor2" pos="-0.0805 -0.07 0"/>
      <geom type="capsule" size="0.00373374" fromto="0 0 0 -0.0805 -0.07 0"/>
      <geom type="cylinder" size="0.00853426 0.00746748" pos="-0.0805 -0.07 0.00426713" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0595 0.00064007" pos="-0.0805 -0.07 0.0128014" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor3" pos="-0.0805 0.07 0"/>
      <geom type="capsule" size="0.00373374" fromto="0 0 0 -0.0805 0.07 0"/>
      <geom type="cylinder" size="0.00853426 0.00746748" pos="-0.0805 0.07 0.00426713" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0595 0.00064007" pos="-0.0805 0.07 0.0128014" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor4" pos="0.0805 0.07 0"/>
      <geom type="capsule" size="0.00373374" fromto="0 0 0 0.0805 0.07 0"/>
      <geom type="cylinder" size="0.00853426 0.00746748" pos="0.0805 0.07 0.00426713" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0595 0.00064007" pos="0.0805 0.07 0.0128014" rgba="0.9 0.4 0.05 0.55"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 6.4452 0 0 -0.055429"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 6.4452 0 0 0.055429"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 6.4452 0 0 -0.055429"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 6.4452 0 0 0.055429"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
