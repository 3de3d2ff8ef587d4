"""Versions of one gene or genome, such as 16S: all are related, so distance parts them."""
