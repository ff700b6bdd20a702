"""The figures of a forecast and of a sweep."""
