"""Records to symbols."""
