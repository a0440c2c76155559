"""Accuracy and speed against peers. Run one as `python -m benchmarks.NAME`."""
