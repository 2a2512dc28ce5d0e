"""Datasets for trainers, one module for each. Only that module imports its framework."""

from ._install import stock

__all__ = ["stock"]
