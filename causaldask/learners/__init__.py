"""Learners: one partition in, link evidence out."""
