"""Families in sequences and topics in documents."""

__version__ = "0.1.0"
