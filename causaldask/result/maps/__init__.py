"""Results on a grid: teleconnection maps and EOF modes."""
