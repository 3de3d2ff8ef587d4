"""Pairwise measures of sequences, and linkage on them."""
