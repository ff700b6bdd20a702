"""The learners of the default method, which draw their evidence from the whole series.

A bounded sample settles each variable's scale and proposes nonlinear terms. Cross-products of all terms
then stand in for the series: a sparse search picks each target's terms, and three voters test them.
"""
