# The sheets of the 64 crafts that judge the generalist. No training or tuning meets them.
# benchmarks/generalist/draw_crafts.py drew them. Never change them: results would not compare.
- name: unseen_1
  mass_kg: 0.025
  arm_m: 0.0266
  inertia_kg_m2: [8.9e-06, 8.68e-06, 1.5e-05]
  propeller_diameter_m: 0.0309
  max_thrust_n: 0.295
  max_torque_n_m: 0.00156
  max_rpm: 94000.0
  motor_lag_s: 0.0949
  motor_lag_down_s: 0.178
  rotor_inertia_kg_m2: 1.89e-08
  speed_curve: 0.967
  battery_sag: 0.154
  rotor_drag_1_s: 0.641
  delay_s: 0.00242
  gyro_noise_deg_s: 0.515
  gyro_filter_s: 0.0
- name: unseen_2
  mass_kg: 0.0273
  arm_m: 0.0299
  inertia_kg_m2: [9.66e-06, 9.2e-06, 1.81e-05]
  propeller_diameter_m: 0.0306
  max_thrust_n: 0.209
  max_torque_n_m: 0.000513
  max_rpm: 69600.0
  motor_lag_s: 0.0235
  motor_lag_down_s: 0.0524
  rotor_inertia_kg_m2: 5.84e-09
  speed_curve: 0.729
  battery_sag: 0.161
  rotor_drag_1_s: 0.281
  delay_s: 0.00585
  gyro_noise_deg_s: 0.622
  gyro_filter_s: 0.0
- name: unseen_3
  mass_kg: 0.0298
  arm_m: 0.0303
  inertia_kg_m2: [1.42e-05, 1.65e-05, 2.4e-05]
  propeller_diameter_m: 0.0303
  max_thrust_n: 0.425
  max_torque_n_m: 0.00107
  max_rpm: 104000.0
  motor_lag_s: 0.124
  motor_lag_down_s: 0.282
  rotor_inertia_kg_m2: 1.62e-08
  speed_curve: 0.879
  battery_sag: 0.116
  rotor_drag_1_s: 0.536
  delay_s: 0.00459
  gyro_noise_deg_s: 1.68
  gyro_filter_s: 0.0
- name: unseen_4
  mass_kg: 0.0325
  arm_m: 0.0332
  inertia_kg_m2: [1.13e-05, 1.27e-05, 2.19e-05]
  propeller_diameter_m: 0.0403
  max_thrust_n: 0.349
  max_torque_n_m: 0.00173
  max_rpm: 53300.0
  motor_lag_s: 0.0886
  motor_lag_down_s: 0.102
  rotor_inertia_kg_m2: 1.65e-08
  speed_curve: 0.729
  battery_sag: 0.235
  rotor_drag_1_s: 0.169
  delay_s: 0.00533
  gyro_noise_deg_s: 0.663
  gyro_filter_s: 0.0
- name: unseen_5
  mass_kg: 0.0354
  arm_m: 0.0475
  inertia_kg_m2: [4.75e-05, 4.55e-05, 8.99e-05]
  propeller_diameter_m: 0.056
  max_thrust_n: 0.789
  max_torque_n_m: 0.0226
  max_rpm: 48300.0
  motor_lag_s: 0.0221
  motor_lag_down_s: 0.0385
  rotor_inertia_kg_m2: 7.52e-08
  speed_curve: 0.862
  battery_sag: 0.125
  rotor_drag_1_s: 0.758
  delay_s: 0.00442
  gyro_noise_deg_s: 1.15
  gyro_filter_s: 0.0
- name: unseen_6
  mass_kg: 0.0386
  arm_m: 0.0441
  inertia_kg_m2: [3.31e-05, 3.79e-05, 6.4e-05]
  propeller_diameter_m: 0.0558
  max_thrust_n: 0.291
  max_torque_n_m: 0.00145
  max_rpm: 25700.0
  motor_lag_s: 0.102
  motor_lag_down_s: 0.236
  rotor_inertia_kg_m2: 9.68e-08
  speed_curve: 0.715
  battery_sag: 0.154
  rotor_drag_1_s: 0.109
  delay_s: 0.00619
  gyro_noise_deg_s: 1.23
  gyro_filter_s: 0.00242
- name: unseen_7
  mass_kg: 0.0421
  arm_m: 0.0507
  inertia_kg_m2: [2.74e-05, 3.1e-05, 4.9e-05]
  propeller_diameter_m: 0.0651
  max_thrust_n: 0.372
  max_torque_n_m: 0.00132
  max_rpm: 22800.0
  motor_lag_s: 0.138
  motor_lag_down_s: 0.312
  rotor_inertia_kg_m2: 1.23e-07
  speed_curve: 1.04
  battery_sag: 0.0725
  rotor_drag_1_s: 0.176
  delay_s: 0.00319
  gyro_noise_deg_s: 0.299
  gyro_filter_s: 0.0
- name: unseen_8
  mass_kg: 0.046
  arm_m: 0.0437
  inertia_kg_m2: [2.18e-05, 2.25e-05, 3.66e-05]
  propeller_diameter_m: 0.0538
  max_thrust_n: 0.428
  max_torque_n_m: 0.00494
  max_rpm: 37700.0
  motor_lag_s: 0.0411
  motor_lag_down_s: 0.0502
  rotor_inertia_kg_m2: 1.1e-07
  speed_curve: 0.823
  battery_sag: 0.216
  rotor_drag_1_s: 0.567
  delay_s: 0.00483
  gyro_noise_deg_s: 0.982
  gyro_filter_s: 0.0
- name: unseen_9
  mass_kg: 0.0501
  arm_m: 0.0556
  inertia_kg_m2: [5.63e-05, 6.85e-05, 0.000115]
  propeller_diameter_m: 0.0605
  max_thrust_n: 0.974
  max_torque_n_m: 0.00606
  max_rpm: 38600.0
  motor_lag_s: 0.0583
  motor_lag_down_s: 0.119
  rotor_inertia_kg_m2: 2.73e-07
  speed_curve: 0.739
  battery_sag: 0.0497
  rotor_drag_1_s: 0.253
  delay_s: 0.00214
  gyro_noise_deg_s: 0.231
  gyro_filter_s: 0.00269
- name: unseen_10
  mass_kg: 0.0547
  arm_m: 0.059
  inertia_kg_m2: [0.000109, 0.000144, 0.000198]
  propeller_diameter_m: 0.0559
  max_thrust_n: 0.994
  max_torque_n_m: 0.00456
  max_rpm: 43900.0
  motor_lag_s: 0.0586
  motor_lag_down_s: 0.134
  rotor_inertia_kg_m2: 6.31e-08
  speed_curve: 0.824
  battery_sag: 0.22
  rotor_drag_1_s: 0.551
  delay_s: 0.00477
  gyro_noise_deg_s: 0.217
  gyro_filter_s: 0.0019
- name: unseen_11
  mass_kg: 0.0597
  arm_m: 0.0535
  inertia_kg_m2: [6.65e-05, 8.1e-05, 0.000123]
  propeller_diameter_m: 0.0632
  max_thrust_n: 0.802
  max_torque_n_m: 0.00711
  max_rpm: 35000.0
  motor_lag_s: 0.129
  motor_lag_down_s: 0.306
  rotor_inertia_kg_m2: 9.3e-08
  speed_curve: 1.01
  battery_sag: 0.13
  rotor_drag_1_s: 0.561
  delay_s: 0.00581
  gyro_noise_deg_s: 1.03
  gyro_filter_s: 0.0
- name: unseen_12
  mass_kg: 0.0651
  arm_m: 0.0415
  inertia_kg_m2: [3.06e-05, 2.67e-05, 5.49e-05]
  propeller_diameter_m: 0.0435
  max_thrust_n: 0.519
  max_torque_n_m: 0.00213
  max_rpm: 60800.0
  motor_lag_s: 0.0333
  motor_lag_down_s: 0.0562
  rotor_inertia_kg_m2: 6.33e-08
  speed_curve: 0.967
  battery_sag: 0.154
  rotor_drag_1_s: 0.128
  delay_s: 0.00489
  gyro_noise_deg_s: 1.21
  gyro_filter_s: 0.0
- name: unseen_13
  mass_kg: 0.071
  arm_m: 0.0606
  inertia_kg_m2: [0.000104, 9.76e-05, 0.000179]
  propeller_diameter_m: 0.0677
  max_thrust_n: 0.599
  max_torque_n_m: 0.0214
  max_rpm: 28100.0
  motor_lag_s: 0.0868
  motor_lag_down_s: 0.111
  rotor_inertia_kg_m2: 2.82e-07
  speed_curve: 0.786
  battery_sag: 0.0687
  rotor_drag_1_s: 0.179
  delay_s: 0.00582
  gyro_noise_deg_s: 1.49
  gyro_filter_s: 0.00292
- name: unseen_14
  mass_kg: 0.0775
  arm_m: 0.0623
  inertia_kg_m2: [0.000169, 0.000215, 0.000338]
  propeller_diameter_m: 0.0585
  max_thrust_n: 1.32
  max_torque_n_m: 0.00449
  max_rpm: 50700.0
  motor_lag_s: 0.026
  motor_lag_down_s: 0.0517
  rotor_inertia_kg_m2: 9.51e-08
  speed_curve: 0.814
  battery_sag: 0.112
  rotor_drag_1_s: 0.219
  delay_s: 0.00626
  gyro_noise_deg_s: 1.26
  gyro_filter_s: 0.00271
- name: unseen_15
  mass_kg: 0.0845
  arm_m: 0.0571
  inertia_kg_m2: [5.38e-05, 4.69e-05, 8.13e-05]
  propeller_diameter_m: 0.0629
  max_thrust_n: 0.487
  max_torque_n_m: 0.00309
  max_rpm: 31700.0
  motor_lag_s: 0.106
  motor_lag_down_s: 0.175
  rotor_inertia_kg_m2: 3.03e-07
  speed_curve: 0.787
  battery_sag: 0.0664
  rotor_drag_1_s: 0.233
  delay_s: 0.00333
  gyro_noise_deg_s: 0.247
  gyro_filter_s: 0.00241
- name: unseen_16
  mass_kg: 0.0922
  arm_m: 0.058
  inertia_kg_m2: [7.11e-05, 6.87e-05, 0.000117]
  propeller_diameter_m: 0.0742
  max_thrust_n: 0.968
  max_torque_n_m: 0.00608
  max_rpm: 25300.0
  motor_lag_s: 0.0205
  motor_lag_down_s: 0.0233
  rotor_inertia_kg_m2: 2.21e-07
  speed_curve: 0.842
  battery_sag: 0.0938
  rotor_drag_1_s: 0.436
  delay_s: 0.00646
  gyro_noise_deg_s: 0.674
  gyro_filter_s: 0.00115
- name: unseen_17
  mass_kg: 0.101
  arm_m: 0.0522
  inertia_kg_m2: [5.88e-05, 6.77e-05, 0.00012]
  propeller_diameter_m: 0.0591
  max_thrust_n: 0.88
  max_torque_n_m: 0.00462
  max_rpm: 40200.0
  motor_lag_s: 0.0296
  motor_lag_down_s: 0.0632
  rotor_inertia_kg_m2: 9.55e-08
  speed_curve: 0.837
  battery_sag: 0.0226
  rotor_drag_1_s: 0.149
  delay_s: 0.00542
  gyro_noise_deg_s: 1.01
  gyro_filter_s: 0.0
- name: unseen_18
  mass_kg: 0.11
  arm_m: 0.0581
  inertia_kg_m2: [0.000106, 0.000126, 0.000183]
  propeller_diameter_m: 0.0645
  max_thrust_n: 1.01
  max_torque_n_m: 0.00959
  max_rpm: 41300.0
  motor_lag_s: 0.0284
  motor_lag_down_s: 0.0547
  rotor_inertia_kg_m2: 2.89e-07
  speed_curve: 0.964
  battery_sag: 0.135
  rotor_drag_1_s: 0.19
  delay_s: 0.00296
  gyro_noise_deg_s: 1.22
  gyro_filter_s: 0.00153
- name: unseen_19
  mass_kg: 0.12
  arm_m: 0.0623
  inertia_kg_m2: [0.00011, 0.000114, 0.000176]
  propeller_diameter_m: 0.0624
  max_thrust_n: 1.42
  max_torque_n_m: 0.0079
  max_rpm: 48200.0
  motor_lag_s: 0.0468
  motor_lag_down_s: 0.0685
  rotor_inertia_kg_m2: 3.22e-07
  speed_curve: 0.73
  battery_sag: 0.165
  rotor_drag_1_s: 0.642
  delay_s: 0.00367
  gyro_noise_deg_s: 1.27
  gyro_filter_s: 0.0015
- name: unseen_20
  mass_kg: 0.131
  arm_m: 0.0838
  inertia_kg_m2: [0.000437, 0.000498, 0.00084]
  propeller_diameter_m: 0.085
  max_thrust_n: 4.05
  max_torque_n_m: 0.0392
  max_rpm: 48600.0
  motor_lag_s: 0.0602
  motor_lag_down_s: 0.0788
  rotor_inertia_kg_m2: 4.37e-07
  speed_curve: 0.751
  battery_sag: 0.198
  rotor_drag_1_s: 0.117
  delay_s: 0.00543
  gyro_noise_deg_s: 0.298
  gyro_filter_s: 0.00127
- name: unseen_21
  mass_kg: 0.142
  arm_m: 0.0644
  inertia_kg_m2: [0.000124, 0.000167, 0.000267]
  propeller_diameter_m: 0.0822
  max_thrust_n: 1.25
  max_torque_n_m: 0.0087
  max_rpm: 22000.0
  motor_lag_s: 0.0604
  motor_lag_down_s: 0.0754
  rotor_inertia_kg_m2: 7.09e-07
  speed_curve: 0.815
  battery_sag: 0.0884
  rotor_drag_1_s: 0.308
  delay_s: 0.00679
  gyro_noise_deg_s: 0.307
  gyro_filter_s: 0.0
- name: unseen_22
  mass_kg: 0.155
  arm_m: 0.0732
  inertia_kg_m2: [0.000252, 0.000333, 0.00054]
  propeller_diameter_m: 0.0792
  max_thrust_n: 2.87
  max_torque_n_m: 0.0376
  max_rpm: 36300.0
  motor_lag_s: 0.0118
  motor_lag_down_s: 0.0139
  rotor_inertia_kg_m2: 4.37e-07
  speed_curve: 0.976
  battery_sag: 0.0669
  rotor_drag_1_s: 0.354
  delay_s: 0.00262
  gyro_noise_deg_s: 1.52
  gyro_filter_s: 0.0
- name: unseen_23
  mass_kg: 0.169
  arm_m: 0.0682
  inertia_kg_m2: [0.000328, 0.00031, 0.000492]
  propeller_diameter_m: 0.0635
  max_thrust_n: 1.19
  max_torque_n_m: 0.0109
  max_rpm: 35000.0
  motor_lag_s: 0.0553
  motor_lag_down_s: 0.121
  rotor_inertia_kg_m2: 1.89e-07
  speed_curve: 0.706
  battery_sag: 0.134
  rotor_drag_1_s: 0.215
  delay_s: 0.00318
  gyro_noise_deg_s: 0.87
  gyro_filter_s: 0.00294
- name: unseen_24
  mass_kg: 0.185
  arm_m: 0.065
  inertia_kg_m2: [0.000153, 0.000152, 0.000236]
  propeller_diameter_m: 0.0712
  max_thrust_n: 1.53
  max_torque_n_m: 0.0131
  max_rpm: 41700.0
  motor_lag_s: 0.0555
  motor_lag_down_s: 0.128
  rotor_inertia_kg_m2: 1.76e-07
  speed_curve: 0.974
  battery_sag: 0.0487
  rotor_drag_1_s: 0.12
  delay_s: 0.00331
  gyro_noise_deg_s: 0.441
  gyro_filter_s: 0.0
- name: unseen_25
  mass_kg: 0.202
  arm_m: 0.0932
  inertia_kg_m2: [0.000572, 0.0005, 0.00101]
  propeller_diameter_m: 0.106
  max_thrust_n: 1.18
  max_torque_n_m: 0.0116
  max_rpm: 16400.0
  motor_lag_s: 0.0567
  motor_lag_down_s: 0.0663
  rotor_inertia_kg_m2: 7.71e-07
  speed_curve: 0.928
  battery_sag: 0.0821
  rotor_drag_1_s: 0.267
  delay_s: 0.00283
  gyro_noise_deg_s: 0.431
  gyro_filter_s: 0.0
- name: unseen_26
  mass_kg: 0.22
  arm_m: 0.087
  inertia_kg_m2: [0.000376, 0.0005, 0.000829]
  propeller_diameter_m: 0.0977
  max_thrust_n: 2.71
  max_torque_n_m: 0.0982
  max_rpm: 30100.0
  motor_lag_s: 0.0406
  motor_lag_down_s: 0.0579
  rotor_inertia_kg_m2: 1.77e-06
  speed_curve: 0.965
  battery_sag: 0.189
  rotor_drag_1_s: 0.799
  delay_s: 0.00651
  gyro_noise_deg_s: 1.78
  gyro_filter_s: 0.00264
- name: unseen_27
  mass_kg: 0.24
  arm_m: 0.0901
  inertia_kg_m2: [0.000489, 0.000515, 0.000768]
  propeller_diameter_m: 0.0893
  max_thrust_n: 3.58
  max_torque_n_m: 0.0169
  max_rpm: 43100.0
  motor_lag_s: 0.0632
  motor_lag_down_s: 0.0697
  rotor_inertia_kg_m2: 4.92e-07
  speed_curve: 1.0
  battery_sag: 0.0404
  rotor_drag_1_s: 0.462
  delay_s: 0.0026
  gyro_noise_deg_s: 0.44
  gyro_filter_s: 0.0
- name: unseen_28
  mass_kg: 0.262
  arm_m: 0.0723
  inertia_kg_m2: [0.000771, 0.000983, 0.00132]
  propeller_diameter_m: 0.0793
  max_thrust_n: 8.07
  max_torque_n_m: 0.0566
  max_rpm: 72300.0
  motor_lag_s: 0.0195
  motor_lag_down_s: 0.0216
  rotor_inertia_kg_m2: 4.53e-07
  speed_curve: 0.783
  battery_sag: 0.0987
  rotor_drag_1_s: 0.221
  delay_s: 0.00314
  gyro_noise_deg_s: 0.213
  gyro_filter_s: 0.0017
- name: unseen_29
  mass_kg: 0.286
  arm_m: 0.0952
  inertia_kg_m2: [0.000839, 0.000883, 0.00145]
  propeller_diameter_m: 0.0934
  max_thrust_n: 3.22
  max_torque_n_m: 0.0306
  max_rpm: 32500.0
  motor_lag_s: 0.0411
  motor_lag_down_s: 0.0913
  rotor_inertia_kg_m2: 6.42e-07
  speed_curve: 0.775
  battery_sag: 0.241
  rotor_drag_1_s: 0.123
  delay_s: 0.00323
  gyro_noise_deg_s: 0.815
  gyro_filter_s: 0.0
- name: unseen_30
  mass_kg: 0.312
  arm_m: 0.115
  inertia_kg_m2: [0.00159, 0.0017, 0.00295]
  propeller_diameter_m: 0.142
  max_thrust_n: 5.08
  max_torque_n_m: 0.501
  max_rpm: 18300.0
  motor_lag_s: 0.073
  motor_lag_down_s: 0.171
  rotor_inertia_kg_m2: 2.21e-06
  speed_curve: 0.715
  battery_sag: 0.132
  rotor_drag_1_s: 0.123
  delay_s: 0.00495
  gyro_noise_deg_s: 1.55
  gyro_filter_s: 0.00105
- name: unseen_31
  mass_kg: 0.34
  arm_m: 0.135
  inertia_kg_m2: [0.00248, 0.00268, 0.00423]
  propeller_diameter_m: 0.174
  max_thrust_n: 6.93
  max_torque_n_m: 0.145
  max_rpm: 15500.0
  motor_lag_s: 0.0649
  motor_lag_down_s: 0.121
  rotor_inertia_kg_m2: 1.66e-05
  speed_curve: 0.992
  battery_sag: 0.187
  rotor_drag_1_s: 0.356
  delay_s: 0.00571
  gyro_noise_deg_s: 0.455
  gyro_filter_s: 0.00286
- name: unseen_32
  mass_kg: 0.371
  arm_m: 0.0991
  inertia_kg_m2: [0.000734, 0.000736, 0.00114]
  propeller_diameter_m: 0.106
  max_thrust_n: 7.6
  max_torque_n_m: 0.068
  max_rpm: 40300.0
  motor_lag_s: 0.0176
  motor_lag_down_s: 0.0208
  rotor_inertia_kg_m2: 1.47e-06
  speed_curve: 0.989
  battery_sag: 0.0632
  rotor_drag_1_s: 0.293
  delay_s: 0.00251
  gyro_noise_deg_s: 0.489
  gyro_filter_s: 0.0014
- name: unseen_33
  mass_kg: 0.405
  arm_m: 0.125
  inertia_kg_m2: [0.00128, 0.00126, 0.00224]
  propeller_diameter_m: 0.162
  max_thrust_n: 6.48
  max_torque_n_m: 0.0526
  max_rpm: 13300.0
  motor_lag_s: 0.0684
  motor_lag_down_s: 0.0784
  rotor_inertia_kg_m2: 3.94e-06
  speed_curve: 0.746
  battery_sag: 0.213
  rotor_drag_1_s: 0.28
  delay_s: 0.00545
  gyro_noise_deg_s: 0.448
  gyro_filter_s: 0.0
- name: unseen_34
  mass_kg: 0.441
  arm_m: 0.107
  inertia_kg_m2: [0.000934, 0.000824, 0.00137]
  propeller_diameter_m: 0.131
  max_thrust_n: 3.97
  max_torque_n_m: 0.0611
  max_rpm: 18500.0
  motor_lag_s: 0.0297
  motor_lag_down_s: 0.0573
  rotor_inertia_kg_m2: 1.75e-06
  speed_curve: 0.894
  battery_sag: 0.0475
  rotor_drag_1_s: 0.157
  delay_s: 0.00654
  gyro_noise_deg_s: 0.269
  gyro_filter_s: 0.0
- name: unseen_35
  mass_kg: 0.481
  arm_m: 0.112
  inertia_kg_m2: [0.00348, 0.00467, 0.00639]
  propeller_diameter_m: 0.108
  max_thrust_n: 3.63
  max_torque_n_m: 0.043
  max_rpm: 27300.0
  motor_lag_s: 0.0551
  motor_lag_down_s: 0.0677
  rotor_inertia_kg_m2: 2.59e-06
  speed_curve: 0.752
  battery_sag: 0.052
  rotor_drag_1_s: 0.133
  delay_s: 0.00349
  gyro_noise_deg_s: 1.78
  gyro_filter_s: 0.0
- name: unseen_36
  mass_kg: 0.525
  arm_m: 0.104
  inertia_kg_m2: [0.00278, 0.00275, 0.00428]
  propeller_diameter_m: 0.132
  max_thrust_n: 11.2
  max_torque_n_m: 0.255
  max_rpm: 27500.0
  motor_lag_s: 0.0826
  motor_lag_down_s: 0.0883
  rotor_inertia_kg_m2: 3.13e-06
  speed_curve: 0.987
  battery_sag: 0.115
  rotor_drag_1_s: 0.212
  delay_s: 0.00285
  gyro_noise_deg_s: 0.964
  gyro_filter_s: 0.00153
- name: unseen_37
  mass_kg: 0.573
  arm_m: 0.164
  inertia_kg_m2: [0.00296, 0.00278, 0.00441]
  propeller_diameter_m: 0.165
  max_thrust_n: 15.6
  max_torque_n_m: 0.249
  max_rpm: 19000.0
  motor_lag_s: 0.0153
  motor_lag_down_s: 0.0321
  rotor_inertia_kg_m2: 4.12e-06
  speed_curve: 0.965
  battery_sag: 0.0584
  rotor_drag_1_s: 0.17
  delay_s: 0.00642
  gyro_noise_deg_s: 1.1
  gyro_filter_s: 0.00195
- name: unseen_38
  mass_kg: 0.625
  arm_m: 0.126
  inertia_kg_m2: [0.00178, 0.00171, 0.00337]
  propeller_diameter_m: 0.133
  max_thrust_n: 11.2
  max_torque_n_m: 0.112
  max_rpm: 26300.0
  motor_lag_s: 0.0466
  motor_lag_down_s: 0.0507
  rotor_inertia_kg_m2: 3.57e-06
  speed_curve: 0.83
  battery_sag: 0.157
  rotor_drag_1_s: 0.389
  delay_s: 0.00386
  gyro_noise_deg_s: 0.439
  gyro_filter_s: 0.00228
- name: unseen_39
  mass_kg: 0.682
  arm_m: 0.178
  inertia_kg_m2: [0.00391, 0.00492, 0.00781]
  propeller_diameter_m: 0.203
  max_thrust_n: 8.09
  max_torque_n_m: 0.213
  max_rpm: 11800.0
  motor_lag_s: 0.0315
  motor_lag_down_s: 0.0374
  rotor_inertia_kg_m2: 1.04e-05
  speed_curve: 0.757
  battery_sag: 0.235
  rotor_drag_1_s: 0.353
  delay_s: 0.00484
  gyro_noise_deg_s: 1.38
  gyro_filter_s: 0.0
- name: unseen_40
  mass_kg: 0.744
  arm_m: 0.129
  inertia_kg_m2: [0.00339, 0.00301, 0.00601]
  propeller_diameter_m: 0.148
  max_thrust_n: 15.9
  max_torque_n_m: 0.236
  max_rpm: 24000.0
  motor_lag_s: 0.0444
  motor_lag_down_s: 0.0535
  rotor_inertia_kg_m2: 5.62e-06
  speed_curve: 0.757
  battery_sag: 0.0743
  rotor_drag_1_s: 0.104
  delay_s: 0.00602
  gyro_noise_deg_s: 0.413
  gyro_filter_s: 0.0
- name: unseen_41
  mass_kg: 0.811
  arm_m: 0.179
  inertia_kg_m2: [0.00529, 0.00472, 0.00922]
  propeller_diameter_m: 0.225
  max_thrust_n: 8.03
  max_torque_n_m: 0.126
  max_rpm: 8480.0
  motor_lag_s: 0.0568
  motor_lag_down_s: 0.109
  rotor_inertia_kg_m2: 4.94e-05
  speed_curve: 0.971
  battery_sag: 0.2
  rotor_drag_1_s: 0.127
  delay_s: 0.00628
  gyro_noise_deg_s: 0.245
  gyro_filter_s: 0.00166
- name: unseen_42
  mass_kg: 0.885
  arm_m: 0.123
  inertia_kg_m2: [0.00354, 0.00477, 0.00631]
  propeller_diameter_m: 0.134
  max_thrust_n: 21.2
  max_torque_n_m: 0.813
  max_rpm: 33500.0
  motor_lag_s: 0.0133
  motor_lag_down_s: 0.0265
  rotor_inertia_kg_m2: 3.61e-06
  speed_curve: 0.992
  battery_sag: 0.201
  rotor_drag_1_s: 0.429
  delay_s: 0.00285
  gyro_noise_deg_s: 0.744
  gyro_filter_s: 0.00216
- name: unseen_43
  mass_kg: 0.965
  arm_m: 0.177
  inertia_kg_m2: [0.00669, 0.00595, 0.0103]
  propeller_diameter_m: 0.183
  max_thrust_n: 23.4
  max_torque_n_m: 0.576
  max_rpm: 21800.0
  motor_lag_s: 0.0507
  motor_lag_down_s: 0.0628
  rotor_inertia_kg_m2: 6.06e-06
  speed_curve: 0.738
  battery_sag: 0.232
  rotor_drag_1_s: 0.486
  delay_s: 0.00644
  gyro_noise_deg_s: 0.212
  gyro_filter_s: 0.00241
- name: unseen_44
  mass_kg: 1.05
  arm_m: 0.192
  inertia_kg_m2: [0.00959, 0.00886, 0.0145]
  propeller_diameter_m: 0.218
  max_thrust_n: 32.2
  max_torque_n_m: 0.68
  max_rpm: 18300.0
  motor_lag_s: 0.0237
  motor_lag_down_s: 0.0292
  rotor_inertia_kg_m2: 4.19e-05
  speed_curve: 0.712
  battery_sag: 0.0457
  rotor_drag_1_s: 0.717
  delay_s: 0.00692
  gyro_noise_deg_s: 0.586
  gyro_filter_s: 0.0
- name: unseen_45
  mass_kg: 1.15
  arm_m: 0.163
  inertia_kg_m2: [0.0162, 0.0159, 0.0278]
  propeller_diameter_m: 0.178
  max_thrust_n: 24.3
  max_torque_n_m: 0.455
  max_rpm: 21500.0
  motor_lag_s: 0.0222
  motor_lag_down_s: 0.038
  rotor_inertia_kg_m2: 5.79e-06
  speed_curve: 1.0
  battery_sag: 0.0447
  rotor_drag_1_s: 0.146
  delay_s: 0.00283
  gyro_noise_deg_s: 0.767
  gyro_filter_s: 0.0
- name: unseen_46
  mass_kg: 1.25
  arm_m: 0.149
  inertia_kg_m2: [0.0129, 0.014, 0.0237]
  propeller_diameter_m: 0.164
  max_thrust_n: 9.32
  max_torque_n_m: 0.756
  max_rpm: 16800.0
  motor_lag_s: 0.0476
  motor_lag_down_s: 0.0538
  rotor_inertia_kg_m2: 4.86e-06
  speed_curve: 1.0
  battery_sag: 0.156
  rotor_drag_1_s: 0.751
  delay_s: 0.00373
  gyro_noise_deg_s: 0.373
  gyro_filter_s: 0.00286
- name: unseen_47
  mass_kg: 1.37
  arm_m: 0.153
  inertia_kg_m2: [0.00937, 0.0105, 0.017]
  propeller_diameter_m: 0.153
  max_thrust_n: 55.8
  max_torque_n_m: 0.743
  max_rpm: 50800.0
  motor_lag_s: 0.0438
  motor_lag_down_s: 0.0812
  rotor_inertia_kg_m2: 3.21e-06
  speed_curve: 0.974
  battery_sag: 0.248
  rotor_drag_1_s: 0.495
  delay_s: 0.00287
  gyro_noise_deg_s: 0.247
  gyro_filter_s: 0.00295
- name: unseen_48
  mass_kg: 1.49
  arm_m: 0.197
  inertia_kg_m2: [0.0219, 0.0262, 0.0426]
  propeller_diameter_m: 0.232
  max_thrust_n: 26.3
  max_torque_n_m: 0.367
  max_rpm: 13800.0
  motor_lag_s: 0.0911
  motor_lag_down_s: 0.172
  rotor_inertia_kg_m2: 2.17e-05
  speed_curve: 0.894
  battery_sag: 0.135
  rotor_drag_1_s: 0.125
  delay_s: 0.0028
  gyro_noise_deg_s: 1.51
  gyro_filter_s: 0.0
- name: unseen_49
  mass_kg: 1.63
  arm_m: 0.163
  inertia_kg_m2: [0.0187, 0.0162, 0.0268]
  propeller_diameter_m: 0.167
  max_thrust_n: 10.5
  max_torque_n_m: 0.23
  max_rpm: 16900.0
  motor_lag_s: 0.0157
  motor_lag_down_s: 0.0361
  rotor_inertia_kg_m2: 4.83e-06
  speed_curve: 1.02
  battery_sag: 0.106
  rotor_drag_1_s: 0.127
  delay_s: 0.00609
  gyro_noise_deg_s: 0.292
  gyro_filter_s: 0.00204
- name: unseen_50
  mass_kg: 1.78
  arm_m: 0.231
  inertia_kg_m2: [0.0252, 0.0287, 0.048]
  propeller_diameter_m: 0.296
  max_thrust_n: 56.3
  max_torque_n_m: 1.21
  max_rpm: 12000.0
  motor_lag_s: 0.0918
  motor_lag_down_s: 0.128
  rotor_inertia_kg_m2: 9.85e-05
  speed_curve: 0.913
  battery_sag: 0.206
  rotor_drag_1_s: 0.137
  delay_s: 0.00649
  gyro_noise_deg_s: 0.249
  gyro_filter_s: 0.0
- name: unseen_51
  mass_kg: 1.94
  arm_m: 0.257
  inertia_kg_m2: [0.0289, 0.0297, 0.0443]
  propeller_diameter_m: 0.309
  max_thrust_n: 57.8
  max_torque_n_m: 0.924
  max_rpm: 12700.0
  motor_lag_s: 0.0918
  motor_lag_down_s: 0.104
  rotor_inertia_kg_m2: 0.000129
  speed_curve: 0.98
  battery_sag: 0.24
  rotor_drag_1_s: 0.166
  delay_s: 0.00668
  gyro_noise_deg_s: 1.69
  gyro_filter_s: 0.00292
- name: unseen_52
  mass_kg: 2.11
  arm_m: 0.181
  inertia_kg_m2: [0.0409, 0.0442, 0.0816]
  propeller_diameter_m: 0.183
  max_thrust_n: 17.0
  max_torque_n_m: 2.02
  max_rpm: 17100.0
  motor_lag_s: 0.0333
  motor_lag_down_s: 0.0502
  rotor_inertia_kg_m2: 8.67e-06
  speed_curve: 0.756
  battery_sag: 0.135
  rotor_drag_1_s: 0.313
  delay_s: 0.00396
  gyro_noise_deg_s: 0.949
  gyro_filter_s: 0.00204
- name: unseen_53
  mass_kg: 2.3
  arm_m: 0.215
  inertia_kg_m2: [0.0384, 0.0367, 0.0709]
  propeller_diameter_m: 0.243
  max_thrust_n: 22.5
  max_torque_n_m: 3.86
  max_rpm: 11100.0
  motor_lag_s: 0.0366
  motor_lag_down_s: 0.0844
  rotor_inertia_kg_m2: 4.0e-05
  speed_curve: 0.832
  battery_sag: 0.0501
  rotor_drag_1_s: 0.581
  delay_s: 0.00391
  gyro_noise_deg_s: 0.231
  gyro_filter_s: 0.0
- name: unseen_54
  mass_kg: 2.51
  arm_m: 0.252
  inertia_kg_m2: [0.0397, 0.0445, 0.0794]
  propeller_diameter_m: 0.248
  max_thrust_n: 19.0
  max_torque_n_m: 0.51
  max_rpm: 11700.0
  motor_lag_s: 0.107
  motor_lag_down_s: 0.134
  rotor_inertia_kg_m2: 5.82e-05
  speed_curve: 0.743
  battery_sag: 0.155
  rotor_drag_1_s: 0.102
  delay_s: 0.00551
  gyro_noise_deg_s: 0.435
  gyro_filter_s: 0.00226
- name: unseen_55
  mass_kg: 2.74
  arm_m: 0.326
  inertia_kg_m2: [0.095, 0.0961, 0.157]
  propeller_diameter_m: 0.387
  max_thrust_n: 38.7
  max_torque_n_m: 0.796
  max_rpm: 7260.0
  motor_lag_s: 0.0975
  motor_lag_down_s: 0.104
  rotor_inertia_kg_m2: 0.000235
  speed_curve: 0.818
  battery_sag: 0.0301
  rotor_drag_1_s: 0.328
  delay_s: 0.00331
  gyro_noise_deg_s: 1.54
  gyro_filter_s: 0.00223
- name: unseen_56
  mass_kg: 2.99
  arm_m: 0.293
  inertia_kg_m2: [0.0491, 0.0626, 0.0994]
  propeller_diameter_m: 0.351
  max_thrust_n: 20.5
  max_torque_n_m: 0.65
  max_rpm: 4930.0
  motor_lag_s: 0.134
  motor_lag_down_s: 0.256
  rotor_inertia_kg_m2: 0.000184
  speed_curve: 1.0
  battery_sag: 0.0234
  rotor_drag_1_s: 0.399
  delay_s: 0.00355
  gyro_noise_deg_s: 0.605
  gyro_filter_s: 0.00106
- name: unseen_57
  mass_kg: 3.26
  arm_m: 0.246
  inertia_kg_m2: [0.0803, 0.105, 0.143]
  propeller_diameter_m: 0.312
  max_thrust_n: 28.4
  max_torque_n_m: 0.698
  max_rpm: 7200.0
  motor_lag_s: 0.0265
  motor_lag_down_s: 0.0354
  rotor_inertia_kg_m2: 6.57e-05
  speed_curve: 0.775
  battery_sag: 0.0431
  rotor_drag_1_s: 0.139
  delay_s: 0.00676
  gyro_noise_deg_s: 0.519
  gyro_filter_s: 0.00284
- name: unseen_58
  mass_kg: 3.56
  arm_m: 0.307
  inertia_kg_m2: [0.101, 0.115, 0.166]
  propeller_diameter_m: 0.353
  max_thrust_n: 52.2
  max_torque_n_m: 3.51
  max_rpm: 8050.0
  motor_lag_s: 0.122
  motor_lag_down_s: 0.248
  rotor_inertia_kg_m2: 0.000344
  speed_curve: 0.902
  battery_sag: 0.128
  rotor_drag_1_s: 0.377
  delay_s: 0.00628
  gyro_noise_deg_s: 0.762
  gyro_filter_s: 0.0
- name: unseen_59
  mass_kg: 3.88
  arm_m: 0.24
  inertia_kg_m2: [0.0514, 0.0491, 0.0954]
  propeller_diameter_m: 0.227
  max_thrust_n: 26.9
  max_torque_n_m: 0.307
  max_rpm: 17400.0
  motor_lag_s: 0.0445
  motor_lag_down_s: 0.0744
  rotor_inertia_kg_m2: 3.57e-05
  speed_curve: 1.02
  battery_sag: 0.0598
  rotor_drag_1_s: 0.502
  delay_s: 0.00673
  gyro_noise_deg_s: 0.257
  gyro_filter_s: 0.0
- name: unseen_60
  mass_kg: 4.24
  arm_m: 0.354
  inertia_kg_m2: [0.153, 0.193, 0.334]
  propeller_diameter_m: 0.332
  max_thrust_n: 25.5
  max_torque_n_m: 1.3
  max_rpm: 6790.0
  motor_lag_s: 0.0276
  motor_lag_down_s: 0.0447
  rotor_inertia_kg_m2: 7.05e-05
  speed_curve: 0.755
  battery_sag: 0.18
  rotor_drag_1_s: 0.198
  delay_s: 0.00254
  gyro_noise_deg_s: 1.7
  gyro_filter_s: 0.0
- name: unseen_61
  mass_kg: 4.62
  arm_m: 0.35
  inertia_kg_m2: [0.265, 0.258, 0.435]
  propeller_diameter_m: 0.379
  max_thrust_n: 78.0
  max_torque_n_m: 2.11
  max_rpm: 10900.0
  motor_lag_s: 0.0274
  motor_lag_down_s: 0.0647
  rotor_inertia_kg_m2: 0.00024
  speed_curve: 0.782
  battery_sag: 0.205
  rotor_drag_1_s: 0.248
  delay_s: 0.00336
  gyro_noise_deg_s: 0.313
  gyro_filter_s: 0.00242
- name: unseen_62
  mass_kg: 5.04
  arm_m: 0.424
  inertia_kg_m2: [0.311, 0.373, 0.572]
  propeller_diameter_m: 0.551
  max_thrust_n: 36.6
  max_torque_n_m: 5.86
  max_rpm: 3320.0
  motor_lag_s: 0.0379
  motor_lag_down_s: 0.0568
  rotor_inertia_kg_m2: 0.000509
  speed_curve: 0.754
  battery_sag: 0.203
  rotor_drag_1_s: 0.163
  delay_s: 0.00402
  gyro_noise_deg_s: 0.389
  gyro_filter_s: 0.00242
- name: unseen_63
  mass_kg: 5.5
  arm_m: 0.316
  inertia_kg_m2: [0.254, 0.281, 0.504]
  propeller_diameter_m: 0.339
  max_thrust_n: 104.0
  max_torque_n_m: 3.04
  max_rpm: 14700.0
  motor_lag_s: 0.0336
  motor_lag_down_s: 0.0402
  rotor_inertia_kg_m2: 7.27e-05
  speed_curve: 0.924
  battery_sag: 0.196
  rotor_drag_1_s: 0.355
  delay_s: 0.00362
  gyro_noise_deg_s: 0.361
  gyro_filter_s: 0.00217
- name: unseen_64
  mass_kg: 6.0
  arm_m: 0.436
  inertia_kg_m2: [0.499, 0.549, 0.824]
  propeller_diameter_m: 0.483
  max_thrust_n: 82.5
  max_torque_n_m: 15.4
  max_rpm: 6600.0
  motor_lag_s: 0.0736
  motor_lag_down_s: 0.113
  rotor_inertia_kg_m2: 0.000972
  speed_curve: 0.701
  battery_sag: 0.202
  rotor_drag_1_s: 0.198
  delay_s: 0.00414
  gyro_noise_deg_s: 0.961
  gyro_filter_s: 0.0
