"""Quicker matrix products on a CPU, at full precision."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import torch


@contextmanager
def quick_products(device: str) -> Iterator[None]:
    """Large matrix products by oneDNN, which uses AVX-512 on processors where MKL does not."""
    is_exact = device == "cpu" and _loses_nothing("medium")
    with _precision("medium") if is_exact else nullcontext():
        yield


@cache
def _loses_nothing(precision: str) -> bool:
    """The only way to oneDNN is to allow it a lower precision, which some processors then use."""
    fine = torch.full((64, 64), 1 + 2**-16)
    with _precision(precision):
        return (fine @ torch.eye(64)).equal(fine)


@contextmanager
def _precision(precision: str) -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(precision)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
