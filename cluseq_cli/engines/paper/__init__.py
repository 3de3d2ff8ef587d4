"""CLUSEQ as published: sections 4 and 5 of Yang and Wang. docs/methods/trees.md lists our readings."""
