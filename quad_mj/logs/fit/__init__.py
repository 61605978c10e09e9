"""From flight logs to an airframe, with a verdict on it."""
