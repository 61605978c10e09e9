"""Speed, side by side with other libraries. Run `python -m benchmarks` on a quiet machine."""
