"""Predict a variable from its causes: `forecast` and `tune`."""
