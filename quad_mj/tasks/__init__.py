"""What is flown and how it is rewarded."""
