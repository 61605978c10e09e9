"""What every other folder may use: errors, files, caches, checked settings and outside code."""
