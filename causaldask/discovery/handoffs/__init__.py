"""A result in the terms of other libraries."""
