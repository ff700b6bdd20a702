"""Write any input as a Zarr store: `convert`."""
