"""Simple methods that scores stand beside."""
