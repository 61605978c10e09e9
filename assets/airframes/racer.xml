<!-- The rate study's 5-inch racer. Masses and rotor figures are the study's; shapes, arm and lag
     are assumed. MuJoCo computes the inertia from the parts. Body axes: x forward, y left, z up. -->
<mujoco model="racer">
  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <default>
    <geom contype="0" conaffinity="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.003" group="4"/>
    <!-- dynprm: motor lag in s. user: maximum rpm, diameter in m, advance-ratio slope. -->
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.03" user="16000 0.133 0"/>
    <default class="bar">
      <geom type="box" size="0.11 0.007 0.002" mass="0.041"/>
    </default>
    <default class="motor">
      <geom type="cylinder" size="0.014 0.009" mass="0.033" rgba="0.65 0.67 0.7 1"/>
    </default>
    <default class="propeller">
      <geom type="cylinder" size="0.0665 0.001" mass="0.0053" rgba="0.3 0.32 0.36 0.45"/>
      <default class="front_propeller">
        <geom rgba="0.9 0.4 0.05 0.55"/>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="quad">
      <freejoint/>
      <geom name="bar_13" class="bar" euler="0 0 -45"/>
      <geom name="bar_24" class="bar" euler="0 0 45"/>
      <geom name="battery" type="box" size="0.0375 0.0175 0.0175" pos="0 0 -0.0195" mass="0.1842" rgba="0.85 0.7 0.15 1"/>
      <geom name="flight_stack" type="box" size="0.03 0.025 0.015" pos="0 0 0.017" mass="0.106" rgba="0 0.45 0.7 1"/>
      <geom name="motor1" class="motor" pos="0.0777817 -0.0777817 0.011"/>
      <geom name="motor2" class="motor" pos="-0.0777817 -0.0777817 0.011"/>
      <geom name="motor3" class="motor" pos="-0.0777817 0.0777817 0.011"/>
      <geom name="motor4" class="motor" pos="0.0777817 0.0777817 0.011"/>
      <geom name="propeller1" class="front_propeller" pos="0.0777817 -0.0777817 0.024"/>
      <geom name="propeller2" class="propeller" pos="-0.0777817 -0.0777817 0.024"/>
      <geom name="propeller3" class="propeller" pos="-0.0777817 0.0777817 0.024"/>
      <geom name="propeller4" class="front_propeller" pos="0.0777817 0.0777817 0.024"/>
      <site name="imu"/>
      <site name="rotor1" pos="0.0777817 -0.0777817 0.024"/>
      <site name="rotor2" pos="-0.0777817 -0.0777817 0.024"/>
      <site name="rotor3" pos="-0.0777817 0.0777817 0.024"/>
      <site name="rotor4" pos="0.0777817 0.0777817 0.024"/>
    </body>
  </worldbody>

  <!-- gear: thrust in N and reaction torque in N m, at full throttle. -->
  <actuator>
    <plugin name="rotor1" site="rotor1" instance="rotors" gear="0 0 5.39 0 0 -0.5"/>
    <plugin name="rotor2" site="rotor2" instance="rotors" gear="0 0 5.39 0 0 0.5"/>
    <plugin name="rotor3" site="rotor3" instance="rotors" gear="0 0 5.39 0 0 -0.5"/>
    <plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 5.39 0 0 0.5"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
    <accelerometer name="accelerometer" site="imu"/>
  </sensor>
</mujoco>
