"""Systems whose causal graph is known."""
