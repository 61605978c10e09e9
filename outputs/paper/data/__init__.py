"""The per-seed data that `quad-mj paper --quick` redraws from."""
