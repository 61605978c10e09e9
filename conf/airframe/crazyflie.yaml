name: crazyflie
mjcf: null # a file here takes the place of the shipped one
