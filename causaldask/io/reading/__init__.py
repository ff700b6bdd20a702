"""Read columns and regional means out of xarray's variables, along their chunks."""
