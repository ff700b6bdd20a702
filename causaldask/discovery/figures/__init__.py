"""A result as figures. Each kind is laid out on a Sheet, in points, and then drawn by matplotlib."""
