"""One predictive model per block of rows: fitted by scikit-learn, kept and run as plain arrays.

scikit-learn has no public way to rebuild a tree or a network from arrays, and its pickles run code and do
not outlive its version. So `Trees.predict` and `Layers.predict` are ours, and tests hold them to its answers.
"""
