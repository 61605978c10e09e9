def heat(step):
    """A motor's power goes with the cube of its speed."""
    return -(step.throttle**3).mean(axis=-1)
