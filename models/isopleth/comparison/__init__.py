"""Run several methods on one stream, and score them beside KSR-VQ."""
