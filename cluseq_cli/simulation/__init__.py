"""Seeded, labelled synthetic data, as in the papers."""
