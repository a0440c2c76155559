"""Mapping a field with Gaussian processes."""
