"""Documents in, topics out."""

from cluseq_cli.reading.documents import read_documents
from cluseq_cli.stc.topics import find_topics

__all__ = ["find_topics", "read_documents"]
