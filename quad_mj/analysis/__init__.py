"""Metrics, statistics, tables and the look of figures."""
