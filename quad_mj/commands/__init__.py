"""The `quad-mj` command, and the only place where Hydra appears."""
