<!-- Made by `quad-mj airframe` from a sheet. Body axes: x forward, y left, z up. -->
<mujoco model="crazyflie_2_1">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" mass="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.00138" group="4"/>
    <!-- dynprm: motor lag in s, up and down. user: maximum rpm, diameter in m, advance-ratio slope,
         rotor inertia in kg m^2, speed curve, battery sag, rotor drag in N s/m at full speed. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.072 0.1152" user="28800 0.047 0 8.54256e-08 0.85 0.2 0.00535774"
             delay="0.005" nsample="4" interp="linear"/>
  </default>

  <custom>
    <numeric name="gyro_noise_deg_s" data="1"/>
    <numeric name="gyro_filter_s" data="0.003"/>
    <numeric name="rough_air_deg_s2" data="0 0 0"/>
  </custom>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <inertial pos="0 0 0" mass="0.032" diaginertia="1.6928e-05 1.89594e-05 3.18246e-05"/>
      <geom type="box" size="0.0138 0.0092 0.00368" rgba="0 0.45 0.7 1"/>
      <site name="imu"/>

      <site name="rotor1" pos="0.0325269 -0.0325269 0"/>
      <geom type="capsule" size="0.00161" fromto="0 0 0 0.0325269 -0.0325269 0"/>
      <geom type="cylinder" size="0.00368 0.00322" pos="0.0325269 -0.0325269 0.00184" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0235 0.000276" pos="0.0325269 -0.0325269 0.00552" rgba="0.9 0.4 0.05 0.55"/>

      <site name="rotor2" pos="-0.0325269 -0.0325269 0"/>
      <geom type="capsule" size="0.00161" fromto="0 0 0 -0.0325269 -0.0325269 0"/>
      <geom type="cylinder" size="0.00368 0.00322" pos="-0.0325269 -0.0325269 0.00184" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0235 0.000276" pos="-0.0325269 -0.0325269 0.00552" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor3" pos="-0.0325269 0.0325269 0"/>
      <geom type="capsule" size="0.00161" fromto="0 0 0 -0.0325269 0.0325269 0"/>
      <geom type="cylinder" size="0.00368 0.00322" pos="-0.0325269 0.0325269 0.00184" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0235 0.000276" pos="-0.0325269 0.0325269 0.00552" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor4" pos="0.0325269 0.0325269 0"/>
      <geom type="capsule" size="0.00161" fromto="0 0 0 0.0325269 0.0325269 0"/>
      <geom type="cylinder" size="0.00368 0.00322" pos="0.0325269 0.0325269 0.00184" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.0235 0.000276" pos="0.0325269 0.0325269 0.00552" rgba="0.9 0.4 0.05 0.55"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 0.22 0 0 -0.0015"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 0.22 0 0 0.0015"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 0.22 0 0 -0.0015"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 0.22 0 0 0.0015"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
