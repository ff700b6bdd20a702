"""Tally, merge and decide."""
