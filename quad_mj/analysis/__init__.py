"""Benchmarks, metrics, statistics, figures and reports."""
