"""Make one seeded input: `inputs.py DATA FILE`, where FILE is named RECIPE-NUMBER-....EXTENSION.

Nothing was tuned to these. Recipes that draw on real data fall back on the samples where DATA lacks it.
"""

import gzip
import json
import random
import shutil
import string
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from xopen import xopen

SAMPLES = Path(__file__).parents[2] / "sample_data"
AMINO_ACIDS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
BASES = np.frombuffer(b"ACGT", np.uint8)
DATA = Path(sys.argv[1])
rng, pick = np.random.default_rng(0), random.Random(0)


def source(name: str, sample: str) -> str:
    with xopen(DATA / name if (DATA / name).exists() else SAMPLES / sample) as stream:
        return stream.read()


def sequences_of(fasta: str) -> list[np.ndarray]:
    return [np.frombuffer(record.split()[-1].encode(), np.uint8) for record in fasta.split(">")[1:]]


def mutated(sequence: np.ndarray, most: float, letters: np.ndarray = AMINO_ACIDS) -> str:
    changed = rng.random(len(sequence)) < rng.uniform(most / 12, most)
    return np.where(changed, rng.choice(letters, len(sequence)), sequence).tobytes().decode()


def fasta(sequences: Iterable[str]) -> Iterator[str]:
    return (f">s{number}\n{sequence}" for number, sequence in enumerate(sequences))


def word() -> str:
    return "".join(pick.choices(string.ascii_lowercase, k=pick.randint(4, 9)))


def families(count: int, family_count: int, length: int) -> Iterator[str]:
    ancestors = rng.choice(AMINO_ACIDS, (family_count, length))
    return fasta(mutated(ancestors[number % family_count], 0.45) for number in range(count))


def copies(count: int) -> Iterator[str]:
    distinct = [mutated(rng.choice(AMINO_ACIDS, 300), 0.1) for _ in range(count // 100)]
    return fasta(pick.choices(distinct, k=count))


def giants(count: int) -> Iterator[str]:
    """Five proteins of 35,000 residues, of one family, among short ones."""
    titin = rng.choice(AMINO_ACIDS, 35_000)
    yield from (f">giant{number}\n{mutated(titin, 0.4)}" for number in range(5))
    yield from families(count, count // 20, 100)


def mutants(count: int) -> Iterator[str]:
    """Copies of real proteins, with 2% to 25% of their residues changed."""
    pool = sequences_of(source("proteins/uniprot20k.fasta.gz", "proteins.fasta")) * 7
    pool += sequences_of(source("proteins/pfam_large.fasta.xz", "proteins.fasta"))
    return fasta(mutated(sequence, 0.25) for sequence in pick.choices(pool, k=count))


def reads(count: int) -> Iterator[str]:
    """FASTQ amplicons of 250 bases."""
    pool = sequences_of(source("dna/dna_16s_genus.fasta", "fragments.fasta"))
    for number, gene in enumerate(pick.choices(pool, k=count)):
        read = mutated(gene[-600:][:250], 0.01, BASES)
        yield f"@r{number}\n{read}\n+\n{'I' * len(read)}"


def amplicons(count: int, taxa: int) -> Iterator[str]:
    """Reads of 250 bases with 0.4% errors, from taxa of very uneven abundance."""
    pool = [gene[-600:][:250] for gene in sequences_of(source("dna/dna_16s_genus.fasta", "fragments.fasta"))]
    genes = [
        np.frombuffer(mutated(gene, 0.2, BASES).encode(), np.uint8) for gene in pick.choices(pool, k=taxa)
    ]
    chosen = pick.choices(genes, [1 / rank for rank in range(1, taxa + 1)], k=count)
    return fasta(mutated(gene, 0.01, BASES) for gene in chosen)


def viruses(count: int, species: int) -> Iterator[str]:
    """Genomes of 10 to 30 kb, in lineages."""

    def changed(genome: np.ndarray, most: float) -> np.ndarray:
        return np.frombuffer(mutated(genome, most, BASES).encode(), np.uint8)

    ancestors = [rng.choice(BASES, pick.randint(10_000, 30_000)) for _ in range(species)]
    lineages = [changed(ancestor, 0.2) for ancestor in ancestors for _ in range(4)]
    return fasta(mutated(genome, 0.03, BASES) for genome in pick.choices(lineages, k=count))


def fragments(count: int, contigs: int = 0) -> Iterator[str]:
    """Pieces of eight genomes of unlike composition; the first few are of 5 million bases."""
    shares = rng.dirichlet(np.full(64, 8), 8)
    codons = BASES[np.indices((4, 4, 4)).reshape(3, -1).T]
    lengths = [5_000_000] * contigs + [1500] * count
    drawn = (rng.choice(64, length // 3, p=shares[number % 8]) for number, length in enumerate(lengths))
    return fasta(codons[chosen].tobytes().decode() for chosen in drawn)


def genbank(count: int) -> Iterator[str]:
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    for record in families(count, count // 20, 300):
        name, letters = record[1:].split()
        yield SeqRecord(Seq(letters), name, name, annotations={"molecule_type": "protein"}).format("genbank")


def annotated(count: int) -> Iterator[str]:
    """One genome with so many genes, each with a product of its own."""
    from Bio.Seq import Seq
    from Bio.SeqFeature import SeqFeature, SimpleLocation
    from Bio.SeqRecord import SeqRecord

    genome = SeqRecord(Seq("ACGT" * count), "genome", "genome", annotations={"molecule_type": "DNA"})
    for at, record in enumerate(families(count, count // 20, 300)):
        name, letters = record[1:].split()
        qualifiers = {"locus_tag": name, "product": f"{name} family transferase", "translation": letters}
        genome.features.append(SeqFeature(SimpleLocation(at, at + 3), "CDS", qualifiers=qualifiers))
    yield genome.format("genbank")


def sentences(count: int) -> Iterator[str]:
    """Words drawn from one language at a time."""
    words: dict[str, list[str]] = {}
    labels = source("languages/euro8.labels.tsv", "sentences.labels.tsv").splitlines()[1:]
    for line, row in zip(source("languages/euro8.txt", "sentences.txt").splitlines(), labels, strict=True):
        words.setdefault(row.split("\t")[1], []).extend(line.split())
    languages = list(words.values())
    return (" ".join(pick.choices(pick.choice(languages), k=pick.randint(10, 30))) for _ in range(count))


def sessions(count: int, events: int = 200, length: int = 0) -> Iterator[str]:
    """Walks on one of eight random graphs, of `length` steps or else of 5 to 35."""
    followers = rng.integers(events, size=(8, events, 6))
    kinds, walks = rng.integers(8, size=count), [rng.integers(events, size=count)]
    for _ in range(35):
        walks.append(followers[kinds, walks[-1], rng.integers(6, size=count)])
    for walk in np.array(walks).T.tolist():
        yield " ".join(f"page{event}" for event in walk[: length or pick.randint(5, 35)])


def visits(count: int) -> Iterator[tuple[int, int, str]]:
    for number, session in enumerate(sessions(count)):
        yield from ((number, step, event) for step, event in enumerate(session.split()))


def table(count: int) -> Iterator[str]:
    yield "session,time,event"
    yield from (f"s{number},{step},{event}" for number, step, event in visits(count))


def access(count: int) -> Iterator[str]:
    for number, step, event in visits(count):
        client = f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}"
        yield f'{client} - - [02/Mar/2026:10:{step:02}:00 +0000] "GET /{event} HTTP/1.1" 200 512 "-" "curl"'


def log(count: int) -> Iterator[str]:
    """400 kinds of message, with numbers, addresses, ids, paths and 5,000 user names."""
    vocabulary, users = [word() for _ in range(1500)], [word() for _ in range(5000)]
    slots = ["{n}", "from {ip}", "id={id}", "user {user}", "/var/{user}/{n}.dat", "{n} ms"]
    kinds = []
    for _ in range(400):
        parts = pick.sample(vocabulary, pick.randint(3, 9)) + pick.sample(slots, pick.randint(1, 3))
        head = f"{pick.choice(['INFO', 'WARN', 'ERROR'])} {pick.choice(vocabulary[:30])}[{{n}}]: {parts[0]} "
        kinds.append(head + " ".join(pick.sample(parts[1:], len(parts) - 1)))
    for number, kind in enumerate(pick.choices(kinds, [1 / rank for rank in range(1, 401)], k=count)):
        address = ".".join(str(byte) for byte in pick.randbytes(4))
        values = {
            "n": pick.getrandbits(16),
            "ip": address,
            "id": pick.randbytes(6).hex(),
            "user": pick.choice(users),
        }
        clock = f"{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}"
        yield f"2026-03-02 {clock} {kind.format(**values)}"


def export(count: int) -> Iterator[str]:
    yield "time,message"
    yield from (f'{line[:19]},"{line[20:]}"' for line in log(count))


def xes(count: int) -> Iterator[str]:
    yield '<log xes.version="1.0">'
    for session in sessions(count):
        events = (f'<event><string key="concept:name" value="{event}"/></event>' for event in session.split())
        yield f"<trace>{''.join(events)}</trace>"
    yield "</log>"


def lives(count: int) -> Iterator[str]:
    """Five years of months, in three spells."""
    yield "id," + ",".join(f"m{month}" for month in range(60))
    for number in range(count):
        first, second = sorted(pick.sample(range(60), 2))
        states = ["school"] * first + [pick.choice(["training", "college"])] * (second - first)
        yield ",".join([f"p{number}", *states, *[pick.choice(["work", "none"])] * (60 - second)])


def documents(count: int, length: int, near_copies: int = 0) -> Iterator[str]:
    """Twenty topics over one common vocabulary; the last `near_copies` differ from the first by a word."""
    common, topics = [word() for _ in range(20_000)], [[word() for _ in range(300)] for _ in range(20)]
    first: list[str] = []
    for number in range(count):
        ranks = (rng.zipf(1.2, length) - 1).tolist()
        words = [(topics[number % 20] if pick.random() < 0.4 else common)[rank % 300] for rank in ranks]
        words = [
            common[rank % 20_000] if rank >= 300 else text for rank, text in zip(ranks, words, strict=True)
        ]
        first = first or words
        words = [*first[1:], word()] if number >= count - near_copies else words
        text = ". ".join(" ".join(words[start : start + 15]) for start in range(0, length, 15))
        yield json.dumps({"id": f"d{number}", "text": text})


def dated(count: int) -> Iterator[str]:
    for line in documents(count, 25):
        yield json.dumps(
            json.loads(line) | {"date": f"2026-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"}
        )


def write_folder(path: Path, count: int) -> None:
    """A folder of documents of 500 words, as pages or as plain text by its extension."""
    path.mkdir()
    menu = (
        "<nav>" + "".join(f'<a href="/{item}">{item}</a>' for item in (word() for _ in range(40))) + "</nav>"
    )
    for number, line in enumerate(documents(count, 500)):
        text = json.loads(line)["text"]
        page = f"<body>{menu}<p>{text.replace('. ', '.</p><p>')}</p><footer>All rights</footer></body>"
        (path / f"{number}{path.suffix}").write_text(page if path.suffix == ".html" else text)


def write(path: Path) -> None:
    recipe, *words = path.name.split(".")[0].split("-")
    numbers = [int(number) for number in words if number.isdigit()]
    if recipe == "folder":
        write_folder(path, *numbers)
    elif recipe == "trees":
        sizes = [
            f"--{name}={number}"
            for name, number in zip(("count", "length", "alphabet", "clusters"), numbers, strict=True)
        ]
        subprocess.run(
            [
                "cluseq",
                "simulate",
                "trees",
                *sizes,
                "--outliers=0.1",
                "-q",
                "-o",
                path,
                "--labels",
                f"{path}.tsv",
            ],
            check=True,
        )
    elif recipe == "data":
        with (
            xopen(next(DATA.glob(f"*/{'-'.join(words)}{path.suffix}*")), "rb") as real,
            path.open("wb") as copy,
        ):
            shutil.copyfileobj(real, copy)
    else:
        with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as stream:
            stream.writelines(f"{line}\n" for line in globals()[recipe](*numbers))


if __name__ == "__main__":
    write(Path(sys.argv[2]))
