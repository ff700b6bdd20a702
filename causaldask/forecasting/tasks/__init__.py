"""The task graphs of a block ensemble: choose the features, train a model per block, and predict."""
