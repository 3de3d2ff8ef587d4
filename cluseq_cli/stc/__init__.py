"""Suffix tree clustering: the topics in documents, and the phrases that name them."""
