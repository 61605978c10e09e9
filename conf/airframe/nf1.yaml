name: nf1
mjcf: null # a file here takes the place of the shipped one
