"""Fields drawn on a map."""
