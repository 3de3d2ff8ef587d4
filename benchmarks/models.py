"""How well saved protein models place new records: `python benchmarks/models.py DATA`.

DATA/proteins holds sprot30, uniprot20k and decoys, each with its labels. The last row needs hmmer and mafft.
"""

import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import chdir
from pathlib import Path

from xopen import xopen

HERE, PROTEINS = Path(__file__).resolve().parent, Path(sys.argv[1]).resolve() / "proteins"
SPROT, DECOYS = PROTEINS / "sprot30.fasta", PROTEINS / "decoys.fasta"


def run(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def by_id(table: str) -> dict[str, str]:
    return {cells[0]: cells[1] for cells in (row.split("\t") for row in table.splitlines()[1:])}


def cluseq(*words: object) -> dict[str, str]:
    return by_id(run(sys.executable, "-m", "cluseq_cli", *words, "--quiet"))


def show(question: str, answers: list[bool]) -> None:
    print(f"| {question} | {sum(answers):,} of {len(answers):,} | {sum(answers) / len(answers):.2%} |")


def show_decoys(model: str, origin: str) -> None:
    show(f"Decoys placed by {origin}", [name != "-" for name in cluseq("score", model, DECOYS).values()])


def round_trip() -> None:
    found = cluseq("cluster", SPROT, "--save-model", "whole.pst")
    again = cluseq("score", "whole.pst", SPROT)
    same = [again[record] == name for record, name in found.items() if name != "-"]
    show("Clustered records of `sprot30` that get their cluster back", same)
    show_decoys("whole.pst", "the clusters of `sprot30`")


def other_half() -> None:
    labels = by_id((PROTEINS / "uniprot20k.labels.tsv").read_text())
    with xopen(PROTEINS / "uniprot20k.fasta.gz") as stream:
        records = [f">{record}" for record in stream.read().split(">")[1:]]
    Path("first.fasta").write_text("".join(records[::2]))
    Path("second.fasta").write_text("".join(records[1::2]))
    clusters_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record, name in cluseq("cluster", "first.fasta", "--save-model", "half.pst").items():
        clusters_of[labels[record]].update([name] if name != "-" else [])
    placed = cluseq("score", "half.pst", "second.fasta").items()
    seen = [(name, clusters_of[labels[record]]) for record, name in placed if labels[record] in clusters_of]
    question = "Second half of `uniprot20k` placed with its family"
    show(
        f"{question}, where the model of the first half holds it", [name in own for name, own in seen if own]
    )
    show(f"{question}, counting those left unclustered there too", [name in own for name, own in seen])
    show_decoys("half.pst", "that model")


def beside_hmmsearch() -> None:
    run("sh", HERE / "speed" / "profiles.sh", SPROT, PROTEINS / "sprot30.labels.tsv")
    labels = by_id((PROTEINS / "sprot30.labels.tsv").read_text())
    cluseq("build-pst", "train.fasta", "--labels", "train.tsv", "-o", "known.pst")
    named = cluseq("score", "known.pst", "test.fasta")
    show("Second half of `sprot30` named rightly by `score`", [labels[key] == named[key] for key in named])
    show_decoys("known.pst", "that model")
    run("hmmsearch", "--noali", "--tblout", "hits.txt", "profiles.hmm", "test.fasta")
    hits = [row.split() for row in Path("hits.txt").read_text().splitlines() if not row.startswith("#")]
    best = {hit[0]: hit[2] for hit in sorted(hits, key=lambda hit: float(hit[5]))}
    show("The same half by the best `hmmsearch` hit", [labels[key] == best.get(key) for key in named])


if __name__ == "__main__":
    print("| Check | Records | Share |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        round_trip()
        other_half()
        beside_hmmsearch()
