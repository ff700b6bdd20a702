"""Task graphs, the run store, and where they run."""
