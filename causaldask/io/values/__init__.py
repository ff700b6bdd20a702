"""What stored values mean: flags for missing data, companion variables, angles and running totals."""
