"""The files that flight controllers and their tools write, one reader a file."""
