"""The functions that users call: each opens its input, runs a task graph and labels the result."""
