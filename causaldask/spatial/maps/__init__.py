"""Find where on a grid an index acts: `map`."""
