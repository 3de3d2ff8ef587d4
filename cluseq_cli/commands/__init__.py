"""The command line: one thin click command per file. Nothing heavy is imported at top level."""
