"""Reduce a field to rotated EOFs, and discover among them: `modes`."""
