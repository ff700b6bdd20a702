"""The cleaned series that a study analyses, as an xarray Dataset."""
