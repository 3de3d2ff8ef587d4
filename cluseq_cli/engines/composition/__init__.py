"""Families that share statistics and not ancestry: languages, kinds of session, genomes of fragments."""
