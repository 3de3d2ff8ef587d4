"""The probabilistic suffix tree: counting, estimating, scoring and pruning."""
