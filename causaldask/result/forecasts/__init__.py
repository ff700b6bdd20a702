"""A block ensemble as users meet it: its skill, its tables, its file, and a sweep of block sizes."""
