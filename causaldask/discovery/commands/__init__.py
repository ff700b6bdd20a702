"""The commands that end in a graph."""
