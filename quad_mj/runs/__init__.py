"""From a user's words to checked settings, and the folder that a run keeps them in."""
