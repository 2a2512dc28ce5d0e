"""Datasets for trainers, one module for each. Only that module imports its framework."""
