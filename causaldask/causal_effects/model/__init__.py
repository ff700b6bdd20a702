"""The numerics of causal effects, on plain arrays: an equation for each variable, and its responses."""
