<!-- What the viewer draws around the crafts. Nothing here collides, and nothing is simulated. -->
<mujoco model="quad_mj">
  <statistic extent="2" meansize="0.05"/>
  <visual>
    <global fovy="42"/>
    <headlight ambient="0.45 0.45 0.47" diffuse="0.45 0.45 0.45" specular="0.1 0.1 0.1"/>
    <map znear="0.01" zfar="200" haze="0.12" stiffness="10" stiffnessrot="100"/>
    <quality offsamples="4"/>
    <rgba haze="0.15 0.21 0.31 1"/>
  </visual>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.32 0.5 0.72" rgb2="0.05 0.07 0.12" width="256" height="256"/>
    <texture name="grid" type="2d" builtin="checker" mark="edge" rgb1="0.1 0.14 0.21" rgb2="0.13 0.18 0.26" markrgb="0.3 0.37 0.48" width="256" height="256"/>
    <material name="grid" texture="grid" texrepeat="1 1" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.3 0.2 -1" diffuse="0.55 0.54 0.5" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" material="grid" contype="0" conaffinity="0"/>
  </worldbody>
</mujoco>
