"""A mixture of hidden Markov models, as a rival to the trees."""
