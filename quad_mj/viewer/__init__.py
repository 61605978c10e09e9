"""Watch flights: in MuJoCo's viewer, as video, or from an env. Only this package needs OpenGL."""
