"""Flying controllers side by side on a benchmark."""
