"""The `forecast` and `tune` commands."""
