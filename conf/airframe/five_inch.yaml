name: five_inch
mjcf: null # a file here takes the place of the shipped one
