"""Open any input as one lazy, checked (time, variable) series."""
