"""The learners of the default method, which pool their evidence over the whole series.

A bounded sample proposes terms. Their cross-products, added up over all rows, then stand in for the series.
"""
