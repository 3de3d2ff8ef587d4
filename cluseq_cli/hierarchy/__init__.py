"""Clusters inside clusters: built on a sparse graph of near neighbours, and cut at a level or at a count."""
