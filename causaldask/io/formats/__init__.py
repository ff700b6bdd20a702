"""Open each kind of input as a lazy xarray Dataset, with its values as stored."""
