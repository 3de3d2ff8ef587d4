"""Redundancy removal: representatives that cover all other sequences at a given identity."""
