"""The one path from inputs to results, for the commands and for notebooks."""
