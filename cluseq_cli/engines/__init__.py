"""The algorithms that find clusters, each with the rule that places records in them."""
