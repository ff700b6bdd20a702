"""The task graph and the run store."""
