"""Labelled evidence, and the tables, files and figures made from it."""
