"""What is timed. `@NAME` is an input that inputs.py makes; `data-NAME` comes from --data."""

from typing import NamedTuple


class Rival(NamedTuple):
    name: str
    command: str
    wanted: str  # its time over ours
    factor: int = 1  # it does this fraction of the work, and its time is scaled up


class Case(NamedTuple):
    name: str
    command: str
    rivals: tuple[Rival, ...] = ()
    setup: str = ""


def diamond(fasta: str, wanted: str) -> Rival:
    command = f"diamond cluster -d {fasta} -o peer.tsv -p $THREADS -M 8G --approx-id 0 --quiet"
    return Rival("diamond cluster", command, wanted)


def mmseqs(fasta: str) -> Rival:
    command = (
        f"mmseqs easy-cluster {fasta} peer $(mktemp -dp .) -s 7.5 -c 0.5 --cluster-mode 1 --threads $THREADS"
    )
    return Rival("MMseqs2 sensitive", command, "≥ 5")


def linclust(fasta: str) -> Rival:
    return Rival(
        "linclust", f"mmseqs easy-linclust {fasta} peer $(mktemp -dp .) --threads $THREADS", "toward 2"
    )


def protein_race(name: str, wanted: str) -> Case:
    fasta = f"@data-{name}.fasta"
    return Case(name, f"cluseq cluster {fasta}", (diamond(fasta, wanted), mmseqs(fasta)))


def identity_race(name: str, cd_hit: str, by_linclust: str) -> Case:
    fasta = f"@data-{name}.fasta"
    rivals = (
        Rival("CD-HIT", f"cd-hit -i {fasta} -o peer -c 0.9 -T $THREADS -M 0", cd_hit),
        Rival("linclust", f"{linclust(fasta).command} --min-seq-id 0.9 -c 0.9 --cov-mode 1", by_linclust),
    )
    return Case(f"{name} at 90%", f"cluseq cluster {fasta} --identity 0.9", rivals)


def race(name: str, command: str, path: str, *rival: str, factor: int = 1) -> Case:
    """Time `command` beside one rival, given as its name, command and wanted ratio; `{}` is the input."""
    rival_name, rival_command, wanted = rival
    return Case(
        name,
        f"cluseq {command} {path}",
        (Rival(rival_name, rival_command.replace("{}", path), wanted, factor),),
    )


def tenfold(axis: str, command: str, *paths: str) -> Case:
    return Case(axis, f"cluseq {command} {paths[0]}", (Rival("10x", f"cluseq {command} {paths[1]}", "≤ 12"),))


def threads(name: str, command: str) -> Case:
    alone = f"cluseq {command} --threads 1"
    rivals = (
        Rival("1 thread", alone, ""),
        Rival("2 such processes at once", f"{alone} & {alone}; wait $!", ""),
    )
    return Case(name, f"cluseq {command} --threads 2", rivals)


SPROT, LARGE, MILLION = "@data-sprot30.fasta", "@data-pfam_large.fasta", "@mutants-1000000.fasta"
PROFILES = (
    f"cp $DATA/proteins/sprot30.labels.tsv labels.tsv; sh $HERE/profiles.sh {SPROT} labels.tsv;"
    " cluseq build-pst train.fasta --labels train.tsv -o model.pst"
)
RACES = [
    protein_race("sprot30", "≥ 2"),
    protein_race("pfam_dom30", "≥ 1"),
    protein_race("uniprot20k", "≥ 2"),
    Case(
        "score half of sprot30",
        "cluseq score model.pst test.fasta",
        (
            Rival(
                "hmmsearch",
                "hmmsearch --cpu $THREADS --noali --tblout hits.txt profiles.hmm test.fasta",
                "≥ 5",
            ),
        ),
        PROFILES,
    ),
    race(
        "16S genes",
        "cluster",
        "@data-dna_16s_genus.fasta",
        "vsearch",
        "vsearch --cluster_fast {} --id 0.9 --uc peer.uc --threads $THREADS",
        "≥ 2",
    ),
    race(
        "1,000 viral genomes",
        "cluster",
        "@viruses-1000-10.fasta",
        "cd-hit-est",
        "cd-hit-est -i {} -o peer -c 0.9 -T $THREADS -M 0",
        "≥ 2",
    ),
    identity_race("uniprot20k", "≥ 2", "≥ 1"),
    race(
        "16S genes at 97%",
        "cluster --identity 0.97",
        "@data-dna_16s_genus.fasta",
        "vsearch",
        "vsearch --cluster_fast {} --id 0.97 --strand both --uc peer.uc --threads $THREADS",
        "≥ 4",
    ),
    race("1,000,000 log lines", "cluster", "@log-1000000.log", "Drain3", "$PEER drain3 {}", "≥ 3"),
    race("100,000 sentences", "cluster", "@sentences-100000.txt", "k-means", "$PEER characters {} 8", "≥ 2"),
    race("100,000 sessions", "cluster", "@sessions-100000.txt", "k-means", "$PEER events {} 8", "≥ 2"),
    race("stackoverflow", "stc", "@data-stackoverflow.jsonl", "LSA k-means", "$PEER lsa {} 20", "≥ 2"),
    *(
        race(
            f"embeddings, {name}",
            "stc --embeddings",
            "@data-stackoverflow-2k.jsonl",
            name,
            f"$PEER {peer} {{}}",
            wanted,
        )
        for name, peer, wanted in [
            ("the encoder alone", "encoder", "≥ 0.87"),
            ("BERTopic's recipe", "umap_hdbscan", "≥ 1"),
        ]
    ),
    race("bbc", "stc", "@data-bbc.jsonl", "LSA k-means", "$PEER lsa {} 5", "≥ 2"),
    race(
        "100 snippets",
        "stc",
        "@documents-100-25.jsonl",
        "import numpy",
        "$PYTHON -c 'import numpy'",
        "≥ 0.25",
    ),
    race(
        "hasse, 5,000 sessions",
        "compare --matrix --measure hasse",
        "@sessions-5000-12-20.txt",
        "plain reference",
        "$PEER plain_hasse {} 1000",
        "≥ 100",
        factor=1000,
    ),
    race(
        "smith-waterman, 300 proteins",
        "compare --matrix --measure smith-waterman",
        "@families-300-10-400.fasta",
        "Biopython",
        "$PEER biopython {}",
        "≥ 5",
    ),
    race(
        "levenshtein, 3,000 proteins",
        "compare --matrix --measure levenshtein",
        "@families-3000-10-400.fasta",
        "rapidfuzz",
        "$PEER rapidfuzz {}",
        "≥ 0.83",
    ),
]
SCALE = [
    tenfold("partition", "partition", "@mutants-20000.fasta", "@mutants-200000.fasta"),
    race(
        "1,000,000 amplicons",
        "cluster",
        "@amplicons-1000000-3000.fasta",
        "vsearch",
        "vsearch --derep_fulllength {} --sizeout --output unique.fasta &&"
        " vsearch --cluster_size unique.fasta --sizein --id 0.97 --uc peer.uc --threads $THREADS",
        "≥ 2",
    ),
    identity_race("pfam_large", "≥ 3", "≥ 2"),
    tenfold(
        "500,000 proteins at 90%", "cluster --identity 0.9", "@mutants-500000.fasta", "@mutants-5000000.fasta"
    ),
    Case("pfam_large", f"cluseq cluster {LARGE}", (diamond(LARGE, "≥ 2"), linclust(LARGE))),
    race(
        "100,000 x 1,000 symbols",
        "cluster",
        "@trees-100000-1000-100-100.txt",
        "gzip -1",
        "gzip -1 < {}",
        "≥ 0.04",
    ),
    Case("1,000,000 proteins", f"cluseq cluster {MILLION}", (diamond(MILLION, "≥ 2"),)),
]
TREES = "@trees-10000-200-20-10.txt"
MODEL = "cluseq cluster @families-10000-500-300.fasta --save-model model.pst"
GROWTH = [
    tenfold("symbols: records", "cluster", TREES, "@trees-100000-200-20-10.txt"),
    tenfold("symbols: length", "cluster", TREES, "@trees-10000-2000-20-10.txt"),
    tenfold("symbols: alphabet", "cluster", TREES, "@trees-10000-200-200-10.txt"),
    tenfold("symbols: clusters", "cluster", TREES, "@trees-10000-200-20-100.txt"),
    tenfold(
        "proteins: records and families",
        "cluster",
        "@families-10000-500-300.fasta",
        "@families-100000-5000-300.fasta",
    ),
    tenfold("proteins: length", "cluster", "@families-10000-500-300.fasta", "@families-10000-500-3000.fasta"),
    tenfold(
        "proteins: one giant family", "cluster", "@families-10000-1-300.fasta", "@families-100000-1-300.fasta"
    ),
    tenfold(
        "proteins: all singletons",
        "cluster",
        "@families-10000-10000-300.fasta",
        "@families-100000-100000-300.fasta",
    ),
    tenfold("proteins: 50 very long", "cluster", "@families-50-5-3500.fasta", "@families-50-5-35000.fasta"),
    tenfold("amplicons at 97%", "cluster --identity 0.97", "@reads-10000.fastq", "@reads-100000.fastq"),
    tenfold("proteins: mostly duplicates", "cluster", "@copies-50000.fasta", "@copies-500000.fasta"),
    tenfold("proteins: five huge among short", "cluster", "@giants-10000.fasta", "@giants-100000.fasta"),
    tenfold("amplicons (FASTQ)", "cluster", "@reads-10000.fastq", "@reads-100000.fastq"),
    tenfold("DNA fragments", "cluster", "@fragments-3000.fasta", "@fragments-30000.fasta"),
    tenfold(
        "DNA fragments and 5 Mb contigs", "cluster", "@fragments-3000-1.fasta", "@fragments-30000-10.fasta"
    ),
    tenfold("sentences", "cluster", "@sentences-30000.txt", "@sentences-300000.txt"),
    tenfold("sessions", "cluster", "@sessions-30000.txt", "@sessions-300000.txt"),
    tenfold(
        "sessions: alphabet",
        "cluster --preset events",
        "@sessions-100000-10000.txt",
        "@sessions-100000-100000.txt",
    ),
    tenfold("log lines", "cluster", "@log-100000.log", "@log-1000000.log"),
    tenfold("documents", "stc", "@documents-2000-200.jsonl", "@documents-20000-200.jsonl"),
    tenfold(
        "documents, half near copies",
        "stc",
        "@documents-2000-200-1000.jsonl",
        "@documents-20000-200-10000.jsonl",
    ),
    tenfold(
        "score", "score model.pst", "@families-30000-500-300.fasta", "@families-300000-500-300.fasta"
    )._replace(setup=MODEL),
]
THREADS = [
    threads("pfam_large", f"cluster {LARGE}"),
    threads("100,000 x 1,000 symbols", "cluster @trees-100000-1000-100-100.txt"),
    threads("3,000,000 log lines", "cluster @log-3000000.log"),
    threads("200,000 snippets", "stc @documents-200000-25.jsonl"),
    threads("hasse", "compare --matrix --measure hasse @sessions-5000-12-20.txt"),
]


def at_two_sizes(name: str, command: str, small: str, large: str, setup: str = "") -> Case:
    """`{}` is a size."""
    rival = Rival(f"{large} for {small}", f"cluseq {command}".replace("{}", large), "")
    return Case(
        name,
        f"cluseq {command}".replace("{}", small),
        (rival,),
        ";".join(setup.replace("{}", size) for size in (small, large) if setup),
    )


FIELDS = "--session-field session --event-field event --time-field time"
PROTEINS = "@families-{}-50-300.fasta"
CLUSTERED = f"cluseq cluster {PROTEINS} -o {{}}.tsv --save-model {{}}.pst"
COMMANDS = [
    Case("--help", "cluseq --help"),
    Case("the sample", "cluseq cluster $SAMPLES/proteins.fasta"),
    *(
        at_two_sizes(
            name, command, "500", "50000", CLUSTERED if ".tsv" in command or ".pst" in command else ""
        )
        for name, command in {
            "cluster FASTA": f"cluster {PROTEINS}",
            "cluster gzip": f"cluster {PROTEINS}.gz",
            "cluster GenBank": "cluster @genbank-{}.gb",
            "cluster a genome's genes": "cluster @annotated-{}.gb --preset protein --summary summary",
            "--format json": f"cluster {PROTEINS} --format json --descriptions",
            "--summary, --html": f"cluster {PROTEINS} --summary summary --html page",
            "--split, --representatives": f"cluster {PROTEINS} --split parts --representatives chosen",
            "--save-model": f"cluster {PROTEINS} --save-model saved",
            "--cut, --newick": f"cluster {PROTEINS} --cut 0.5 --newick trees",
            "--levels": f"cluster {PROTEINS} --levels",
            "--explain": f"cluster {PROTEINS} --explain s0 s50",
            "--format clstr": f"cluster {PROTEINS} --format clstr",
            "--from-model": "cluster @families-{}-60-300.fasta --from-model {}.pst",
            "partition": f"partition {PROTEINS}",
            "leaks": f"leaks {PROTEINS} @families-{{}}-60-300.fasta",
            "partition amplicons": "partition @amplicons-{}-300.fasta --identity 0.97",
            "stc --trends": "stc @dated-{}.jsonl --time-field date --trends trends",
            "cluster CSV events": f"cluster @table-{{}}.csv {FIELDS}",
            "cluster access log": "cluster @access-{}.log --preset events",
            "cluster XES": "cluster @xes-{}.xes",
            "cluster life courses": "cluster @lives-{}.csv",
            "cluster --values": "cluster @log-{}.log --values",
            "cluster a log in CSV": "cluster @export-{}.csv",
            "cluster --preset words": "cluster @documents-{}-25.jsonl --preset words",
            "build-pst": f"build-pst {PROTEINS} --labels {{}}.tsv -o built",
            "score": f"score {{}}.pst {PROTEINS}",
            "score --all": f"score {{}}.pst {PROTEINS} --all",
            "inspect": "inspect {}.pst",
            "evaluate": "evaluate {}.tsv --labels {}.tsv",
            "simulate": "simulate trees --count {}",
            "stc snippets": "stc @documents-{}-25.jsonl --summary summary --html page",
        }.items()
    ),
    *(
        at_two_sizes(name, command, "500", "50000", f"split -l $(({{}} / 2)) {source} part{{}}-")
        for name, command, source in (
            (
                "--counts, --members, --core",
                "cluster part{}-* --granularity fine --counts a --members b --core c",
                PROTEINS,
            ),
            (
                "an OTU table",
                "cluster part{}-* --granularity fine --counts a --representatives b --relabel",
                "@amplicons-{}-300.fasta",
            ),
        )
    ),
    *(
        at_two_sizes(name, command, "500", "1000000", "cluseq cluster @log-{}.log --save-model {}.pst")
        for name, command in {
            "a log's --save-model": "cluster @log-{}.log --save-model saved",
            "score --only-new --summary": "score {}.pst @log-{}.log --only-new --summary summary",
        }.items()
    ),
    *(
        at_two_sizes(f"stc {kind}{search}", f"stc @folder-{{}}.{kind}{search}", "10", "2000")
        for kind in ("html", "txt")
        for search in ("", " --search rights")
    ),
    *(
        at_two_sizes(f"compare {options}", f"compare @sessions-{{}}-12-20.txt {options}", "60", "2000")
        for options in (
            "--pairs --measure qgram",
            "--newick --measure d2",
            "--methods block-edit,needleman-wunsch --clusters 8",
            "--methods kl,variational --clusters 8",
            "--methods hmm,cluseq --clusters 8",
            "--methods cluseq-paper,stc",
        )
    ),
]
SECTIONS = {"races": RACES, "commands": COMMANDS, "growth": GROWTH, "threads": THREADS, "scale": SCALE}
