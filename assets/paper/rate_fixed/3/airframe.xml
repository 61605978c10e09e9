<mujoco model="racer">
  <compiler angle="radian"/>

  <size nuser_actuator="3"/>

  <default>
    <geom contype="0" conaffinity="0" rgba="0.16 0.17 0.19 1"/>
    <site size="0.003 0.005 0.005" group="4"/>
    <general ctrlrange="0 1" dyntype="filterexact" dynprm="0.03" user="16000 0.133 0"/>
    <default class="bar">
      <geom size="0.11 0.007 0.002" type="box" mass="0.041"/>
      <general user="16000 0.133 0"/>
    </default>
    <default class="motor">
      <geom size="0.014 0.009 0" type="cylinder" rgba="0.65 0.67 0.7 1" mass="0.033"/>
      <general user="16000 0.133 0"/>
    </default>
    <default class="propeller">
      <geom size="0.0665 0.001 0" type="cylinder" rgba="0.3 0.32 0.36 0.45" mass="0.0053"/>
      <general user="16000 0.133 0"/>
      <default class="front_propeller">
        <geom rgba="0.9 0.4 0.05 0.55"/>
        <general user="16000 0.133 0"/>
      </default>
    </default>
  </default>

  <extension>
    <plugin plugin="quad_mj.rotor">
      <instance name="rotors"/>
    </plugin>
  </extension>

  <worldbody>
    <body name="quad">
      <joint type="free"/>
      <geom name="bar_13" class="bar" quat="0.92388 0 0 -0.382683"/>
      <geom name="bar_24" class="bar" quat="0.92388 0 0 0.382683"/>
      <geom name="battery" size="0.0375 0.0175 0.0175" pos="0 0 -0.0195" type="box" rgba="0.85 0.7 0.15 1" mass="0.1842"/>
      <geom name="flight_stack" size="0.03 0.025 0.015" pos="0 0 0.017" type="box" rgba="0 0.45 0.7 1" mass="0.106"/>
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

  <actuator>
    <plugin name="rotor1" site="rotor1" gear="0 0 5.39 0 0 -0.5" instance="rotors"/>
    <plugin name="rotor2" site="rotor2" gear="0 0 5.39 0 0 0.5" instance="rotors"/>
    <plugin name="rotor3" site="rotor3" gear="0 0 5.39 0 0 -0.5" instance="rotors"/>
    <plugin name="rotor4" site="rotor4" gear="0 0 5.39 0 0 0.5" instance="rotors"/>
  </actuator>

  <sensor>
    <gyro site="imu" name="gyro"/>
    <accelerometer site="imu" name="accelerometer"/>
  </sensor>
</mujoco>
