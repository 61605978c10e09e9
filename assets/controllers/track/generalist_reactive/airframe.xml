<mujoco model="cruiser">
  <compiler angle="radian"/>

  <size nuser_actuator="3"/>

  <default>
    <geom contype="0" conaffinity="0" rgba="0.16 0.17 0.19 1" mass="0"/>
    <site size="0.0072 0.005 0.005" group="4"/>
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.04" user="9000 0.254 0"/>
  </default>

  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <worldbody>
    <body name="quad">
      <inertial pos="0 0 0" mass="1.41" diaginertia="0.05 0.05 0.1"/>
      <joint type="free"/>
      <geom size="0.072 0.048 0.0192" type="box" rgba="0 0.45 0.7 1"/>
      <geom size="0.0084 0.12" pos="0.084853 -0.084853 0" quat="0.707107 -0.5 -0.5 0" type="capsule"/>
      <geom size="0.0192 0.0168" pos="0.169706 -0.169706 0.0096" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.127 0.00144" pos="0.169706 -0.169706 0.0288" type="cylinder" rgba="0.9 0.4 0.05 0.55"/>
      <geom size="0.0084 0.12" pos="-0.084853 -0.084853 0" quat="0.707107 -0.5 0.5 0" type="capsule"/>
      <geom size="0.0192 0.0168" pos="-0.169706 -0.169706 0.0096" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.127 0.00144" pos="-0.169706 -0.169706 0.0288" type="cylinder" rgba="0.3 0.32 0.36 0.45"/>
      <geom size="0.0084 0.12" pos="-0.084853 0.084853 0" quat="0.707107 0.5 0.5 0" type="capsule"/>
      <geom size="0.0192 0.0168" pos="-0.169706 0.169706 0.0096" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.127 0.00144" pos="-0.169706 0.169706 0.0288" type="cylinder" rgba="0.3 0.32 0.36 0.45"/>
      <geom size="0.0084 0.12" pos="0.084853 0.084853 0" quat="0.707107 0.5 -0.5 0" type="capsule"/>
      <geom size="0.0192 0.0168" pos="0.169706 0.169706 0.0096" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.127 0.00144" pos="0.169706 0.169706 0.0288" type="cylinder" rgba="0.9 0.4 0.05 0.55"/>
      <site name="imu"/>
      <site name="rotor1" pos="0.169706 -0.169706 0"/>
      <site name="rotor2" pos="-0.169706 -0.169706 0"/>
      <site name="rotor3" pos="-0.169706 0.169706 0"/>
      <site name="rotor4" pos="0.169706 0.169706 0"/>
    </body>
  </worldbody>

  <actuator>
    <plugin name="rotor1" site="rotor1" gear="0 0 9 0 0 -0.18" instance="rotors"/>
    <plugin name="rotor2" site="rotor2" gear="0 0 9 0 0 0.18" instance="rotors"/>
    <plugin name="rotor3" site="rotor3" gear="0 0 9 0 0 -0.18" instance="rotors"/>
    <plugin name="rotor4" site="rotor4" gear="0 0 9 0 0 0.18" instance="rotors"/>
  </actuator>

  <sensor>
    <gyro site="imu" name="gyro"/>
    <accelerometer site="imu" name="accelerometer"/>
  </sensor>
</mujoco>
