"""The Export menu, which serves every tab."""
