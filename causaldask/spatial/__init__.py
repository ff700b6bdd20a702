"""Studies of gridded fields."""
