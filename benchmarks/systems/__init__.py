"""Synthetic time series whose causal graph is known."""
