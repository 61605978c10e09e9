<!-- Made by `quad-mj airframe` from a sheet. Body axes: x forward, y left, z up. -->
<mujoco model="five_inch">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" mass="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.00339411" group="4"/>
    <!-- dynprm: motor lag in s, up and down. user: maximum rpm, diameter in m, advance-ratio slope,
         rotor inertia in kg m^2, speed curve, battery sag. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.026 0.041" user="32100 0.13 0 4.6e-06 0.79 0.2"
             delay="0.005" nsample="4" interp="linear"/>
  </default>

  <custom>
    <numeric name="gyro_noise_deg_s" data="0.35"/>
    <numeric name="rough_air_deg_s2" data="200 350 75"/>
  </custom>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <inertial pos="0 0 0" mass="0.65" diaginertia="0.0017 0.0022 0.0036"/>
      <geom type="box" size="0.0339411 0.0226274 0.00905097" rgba="0 0.45 0.7 1"/>
      <site name="imu"/>

      <site name="rotor1" pos="-0.08 -0.08 0"/>
      <geom type="capsule" size="0.0039598" fromto="0 0 0 -0.08 -0.08 0"/>
      <geom type="cylinder" size="0.00905097 0.0079196" pos="-0.08 -0.08 0.00452548" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.065 0.000678823" pos="-0.08 -0.08 0.0135765" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor2" pos="0.08 -0.08 0"/>
      <geom type="capsule" size="0.0039598" fromto="0 0 0 0.08 -0.08 0"/>
      <geom type="cylinder" size="0.00905097 0.0079196" pos="0.08 -0.08 0.00452548" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.065 0.000678823" pos="0.08 -0.08 0.0135765" rgba="0.9 0.4 0.05 0.55"/>

      <site name="rotor3" pos="-0.08 0.08 0"/>
      <geom type="capsule" size="0.0039598" fromto="0 0 0 -0.08 0.08 0"/>
      <geom type="cylinder" size="0.00905097 0.0079196" pos="-0.08 0.08 0.00452548" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.065 0.000678823" pos="-0.08 0.08 0.0135765" rgba="0.3 0.32 0.36 0.45"/>

      <site name="rotor4" pos="0.08 0.08 0"/>
      <geom type="capsule" size="0.0039598" fromto="0 0 0 0.08 0.08 0"/>
      <geom type="cylinder" size="0.00905097 0.0079196" pos="0.08 0.08 0.00452548" rgba="0.65 0.67 0.7 1"/>
      <geom type="cylinder" size="0.065 0.000678823" pos="0.08 0.08 0.0135765" rgba="0.9 0.4 0.05 0.55"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 12.6 0 0 -0.134"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 12.6 0 0 0.134"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 12.6 0 0 0.134"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 12.6 0 0 -0.134"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
