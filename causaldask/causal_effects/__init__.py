"""How much, and by which path, each variable moves the others."""
