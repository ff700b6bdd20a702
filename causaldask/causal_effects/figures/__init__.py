"""Response curves, and the paths that carry them."""
