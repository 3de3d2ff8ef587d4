"""Limits on input, set above what users really bring. Past one, the run is refused at once."""

SEQUENCE_LETTERS = 1_000_000_000  # in one FASTA or FASTQ record; four times the longest human chromosome
LINE_CHARACTERS = 50_000_000  # in any other line, and in a log record with its indented lines
JSON_NESTING = 200  # arrays and objects inside one another
ALPHABET = 2_000_000  # distinct events, characters or words; three such symbols still fit one gram of a tree
HTML_NESTING = 5_000  # block elements inside one another; browsers stop at 512
DRAWN_SYMBOLS = 20_000  # in a suffix tree for Graphviz, which cannot lay out a larger one
