"""Our controllers, flown in RotorPy: a simulator with rotor aerodynamics that we did not write.

Folk, Paulos and Kumar, "RotorPy: a Python-based multirotor simulator with aerodynamics for
education and research", 2023.
"""
