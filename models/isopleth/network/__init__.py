"""Sparse climate networks."""
