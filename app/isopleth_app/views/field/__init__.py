"""The Field tab."""
