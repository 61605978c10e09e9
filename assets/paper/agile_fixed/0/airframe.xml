<mujoco model="five_inch">
  <compiler angle="radian"/>

  <size nuser_actuator="6"/>

  <default>
    <geom contype="0" conaffinity="0" rgba="0.16 0.17 0.19 1" mass="0"/>
    <site size="0.00339411 0.005 0.005" group="4"/>
    <general nsample="4" interp="linear" delay="0.005" ctrlrange="0 1" dyntype="filterexact" dynprm="0.026 0.041" user="32100 0.13 0 4.6e-06 0.79 0.2"/>
  </default>

  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <worldbody>
    <body name="quad">
      <inertial pos="0 0 0" mass="0.65" diaginertia="0.0017 0.0022 0.0036"/>
      <joint type="free"/>
      <geom size="0.0339411 0.0226274 0.00905097" type="box" rgba="0 0.45 0.7 1"/>
      <geom size="0.0039598 0.0565685" pos="-0.04 -0.04 0" quat="0.707107 -0.5 0.5 0" type="capsule"/>
      <geom size="0.00905097 0.0079196" pos="-0.08 -0.08 0.00452548" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.065 0.000678823" pos="-0.08 -0.08 0.0135765" type="cylinder" rgba="0.3 0.32 0.36 0.45"/>
      <geom size="0.0039598 0.0565685" pos="0.04 -0.04 0" quat="0.707107 -0.5 -0.5 0" type="capsule"/>
      <geom size="0.00905097 0.0079196" pos="0.08 -0.08 0.00452548" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.065 0.000678823" pos="0.08 -0.08 0.0135765" type="cylinder" rgba="0.9 0.4 0.05 0.55"/>
      <geom size="0.0039598 0.0565685" pos="-0.04 0.04 0" quat="0.707107 0.5 0.5 0" type="capsule"/>
      <geom size="0.00905097 0.0079196" pos="-0.08 0.08 0.00452548" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.065 0.000678823" pos="-0.08 0.08 0.0135765" type="cylinder" rgba="0.3 0.32 0.36 0.45"/>
      <geom size="0.0039598 0.0565685" pos="0.04 0.04 0" quat="0.707107 0.5 -0.5 0" type="capsule"/>
      <geom size="0.00905097 0.0079196" pos="0.08 0.08 0.00452548" type="cylinder" rgba="0.65 0.67 0.7 1"/>
      <geom size="0.065 0.000678823" pos="0.08 0.08 0.0135765" type="cylinder" rgba="0.9 0.4 0.05 0.55"/>
      <site name="imu"/>
      <site name="rotor1" pos="-0.08 -0.08 0"/>
      <site name="rotor2" pos="0.08 -0.08 0"/>
      <site name="rotor3" pos="-0.08 0.08 0"/>
      <site name="rotor4" pos="0.08 0.08 0"/>
    </body>
  </worldbody>

  <actuator>
    <plugin name="rotor1" site="rotor1" gear="0 0 12.6 0 0 -0.134" instance="rotors"/>
    <plugin name="rotor2" site="rotor2" gear="0 0 12.6 0 0 0.134" instance="rotors"/>
    <plugin name="rotor3" site="rotor3" gear="0 0 12.6 0 0 0.134" instance="rotors"/>
    <plugin name="rotor4" site="rotor4" gear="0 0 12.6 0 0 -0.134" instance="rotors"/>
  </actuator>

  <sensor>
    <gyro site="imu" name="gyro"/>
    <accelerometer site="imu" name="accelerometer"/>
  </sensor>

  <custom>
    <numeric name="gyro_noise_deg_s" size="1" data="0.35"/>
    <numeric name="rough_air_deg_s2" size="3" data="200 350 75"/>
  </custom>
</mujoco>
