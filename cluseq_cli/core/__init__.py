"""What every stage shares: the types that carry data, errors and limits."""
