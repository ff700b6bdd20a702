"""An open Dataset, and the way from its stored numbers to values."""
