"""Mergeable moments, independence tests and scores, in plain NumPy."""
