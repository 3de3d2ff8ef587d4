"""The distance between versions of one gene or genome, such as 16S, and placing by it."""
