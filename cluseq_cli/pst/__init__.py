"""The probabilistic suffix tree: counting, estimating, scoring, pruning and the model file."""
