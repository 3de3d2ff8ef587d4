from families import family

from cluseq_cli.api.families import cluster_texts
from cluseq_cli.core.settings import Settings
from cluseq_cli.runtime.workers import Workers


def test_motifs_of_equal_merit_favour_no_letter():
    texts = [text for seed in range(40) for text in family(seed, 1, 200, 0.1) * 2]
    marks = [
        mark for marks in cluster_texts(texts, Settings("protein"), Workers(1)).marks() for mark in marks
    ]
    assert len(marks) == 120 and sum(mark.endswith("A") for mark in marks) < 20
