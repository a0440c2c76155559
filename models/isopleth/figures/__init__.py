"""Figures and animations of results, drawn with Matplotlib."""
