"""Pieces of the page that every view shares. Those that show users' text show it as text."""
