"""Flags, scales, cycles and trends."""
