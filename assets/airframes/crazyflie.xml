<!-- Made by `quad-mj airframe` from a sheet. Body axes: x forward, y left, z up. -->
<mujoco model="crazyflie">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" mass="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.001191" group="4"/>
    <!-- dynprm: motor lag in s. user: maximum rpm, diameter in m, advance-ratio slope. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.15" user="21700 0.0477226 0"/>
  </default>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <inertial pos="0 0 0" mass="0.027" diaginertia="1.4e-05 1.4e-05 2.17e-05"/>
      <geom type="box" size="0.01191 0.00794 0.003176" rgba="0 0.45 0.7 1"/>
      <site name="imu"/>

      <site name="rotor1" pos="0.0280721 -0.0280721 0"/>
      <geom type="capsule" size="0.0013895" fromto="0 0 0 0.0280721 -0.0280721 0"/>
      <geom type="cylinder" size="0.003176 0.002779" pos="0.0280721 -0.0280721 0.001588" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0238613 0.0002382" pos="0.0280721 -0.0280721 0.004764" rgba="0.9 0.4 0.05 0.55"/>

      <site name="rotor2" pos="-0.0280721 -0.0280721 0"/>
      <geom type="capsule" size="0.0013895" fromto="0 0 0 -0.0280721 -0.0280721 0"/>
      <geom type="cylinder" size="0.003176 0.002779" pos="-0.0280721 -0.0280721 0.001588" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0238613 0.0002382" pos="-0.0280721 -0.0280721 0.004764" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor3" pos="-0.0280721 0.0280721 0"/>
      <geom type="capsule" size="0.0013895" fromto="0 0 0 -0.0280721 0.0280721 0"/>
      <geom type="cylinder" size="0.003176 0.002779" pos="-0.0280721 0.0280721 0.001588" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0238613 0.0002382" pos="-0.0280721 0.0280721 0.004764" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor4" pos="0.0280721 0.0280721 0"/>
      <geom type="capsule" size="0.0013895" fromto="0 0 0 0.0280721 0.0280721 0"/>
      <geom type="cylinder" size="0.003176 0.002779" pos="0.0280721 0.0280721 0.001588" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0238613 0.0002382" pos="0.0280721 0.0280721 0.004764" rgba="0.9 0.4 0.05 0.55"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 0.14899 0 0 -0.0037396"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 0.14899 0 0 0.0037396"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 0.14899 0 0 -0.0037396"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 0.14899 0 0 0.0037396"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
