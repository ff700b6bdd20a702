"""A result as HTML: a summary for notebooks, and a page that stands alone."""
