"""DNA: versions of one gene, families of genes, or pieces of genomes."""

from dataclasses import replace

from cluseq_cli.core.records import Layout
from cluseq_cli.engines.composition.baselines import Baseline
from cluseq_cli.engines.composition.engine import Composition
from cluseq_cli.engines.composition.kinds import Kind
from cluseq_cli.engines.composition.pieces import Cutting
from cluseq_cli.engines.composition.rule import Rule
from cluseq_cli.engines.dna.engine import Dna
from cluseq_cli.engines.identity.engine import Identity
from cluseq_cli.presets.preset import Preset
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.seqsearch.homology.parameters import HomologySearch, Stage, Threshold
from cluseq_cli.seqsearch.identity.parameters import Sensitivity
from cluseq_cli.seqsearch.kmers import SpacedSeed
from cluseq_cli.seqsearch.masking import Masking
from cluseq_cli.seqsearch.matching.parameters import ChanceLength, MatchSearch, Sweep
from cluseq_cli.seqsearch.prefilter import Prefilter
from cluseq_cli.seqsearch.searcher import ScoringSystem
from cluseq_cli.seqsearch.tags import Tags
from cluseq_cli.tokenizing.dna import ALPHABET, Bases

_TREE = TreeParameters(depth=6, smoothing=(1e9, 1e9, 1e9, 1e9, 1e9, 30, 1), background_share=0.2)
# Longer sequences must share more, so fewer of their k-mers will show it.
_LETTERS_PER_STRIDE = 400
# A marker's conserved k-mers lead to the same few targets from everywhere, and crowd out the true neighbours.
_ENTRIES_PER_KMER = 8
_REMOTE = Prefilter(
    chance_hits=4,
    stride=1,
    first_stride=4,
    ample_score=110,
    flank_matches=11,
    shortlist=24,
    least_score=34,
    hits=4,
    letters_per_stride=_LETTERS_PER_STRIDE,
)
_FRAGMENT_SEARCH = Prefilter(
    chance_hits=1,
    stride=10,
    first_stride=10,
    ample_score=0,
    flank_matches=14,
    shortlist=2,
    least_score=60,
    hits=1,
    letters_per_stride=4 * _LETTERS_PER_STRIDE,
    entries_per_kmer=_ENTRIES_PER_KMER,
)
# Unrelated genes share codons, repeats and small transposons, and so score above chance. The longer they are,
# the more they must share.
_THRESHOLD = Threshold(
    floor=0.6, margin=5.0, least=0.94, per_letter=0.1, domain_length=250, longest=1000, core_quantile=0.5
)
_GENES = HomologySearch(
    tree=_TREE,
    system=ScoringSystem(
        masking=Masking(window=32, equal_pairs=230, repeats=11),  # runs of one or two bases
        substitution=tuple(tuple(2 if one == other else -3 for other in ALPHABET) for one in ALPHABET),
        gaps=(7, 2),
        lambda_=0.625,
        k=0.41,
        ungapped_lambda=0.634,
        spaced_seed=SpacedSeed(tuple(range(len(ALPHABET))), effective_letters=4),
        banded_length=400,  # related DNA shares k-mers all along, so the band misses little
    ),
    near=Prefilter(
        chance_hits=1,
        stride=4,
        first_stride=4,
        ample_score=0,
        flank_matches=13,
        shortlist=6,
        least_score=80,
        hits=2,
        letters_per_stride=2 * _LETTERS_PER_STRIDE,
        entries_per_kmer=_ENTRIES_PER_KMER,
    ),
    tags=Tags(length=16, reach=70),
    fragments=_FRAGMENT_SEARCH,
    normal=Stage(_REMOTE, None, _THRESHOLD, lenient_to_singletons=False),
    coarse=Stage(_REMOTE, None, _THRESHOLD._replace(per_letter=0.05), lenient_to_singletons=False),
    placing=_REMOTE._replace(shortlist=16, hits=3),
)
_FRAGMENTS = Rule(
    known_share=0.0,  # unknown bases are gaps in the reading
    cutting=Cutting(fewest_known=20),  # shorter DNA says nothing of its genome
    baseline=Baseline(depth=2, smoothing=20.0),  # the most that a fragment of a gene or two can learn
)


_IDENTITY = Identity(
    least=0.7,
    substitution=_GENES.system.substitution,
    gaps=(7, 2),
    reduced_alphabet=tuple("ACGT"),
    # All reads of a marker share its conserved k-mers, and most find their match without those.
    sensitivity=Sensitivity(effective_letters=4.0, chance_flanks=0.63, second_stride=3, thrift=8),
    copies_of_reads=4,
)
# A missed copy only costs time later, so the search for them is brief.
_NEAR_COPIES = replace(
    _IDENTITY,
    sensitivity=_IDENTITY.sensitivity._replace(widest_stride=128, shared_kmers=16, shortlist=8, failures=2),
    is_exact=False,
)
# Tetranucleotides, as binning tools use. Acquired genes give a genome a long tail of odd fragments.
_BINS = Composition(Kind(usual_depth=3, greatest_depth=3, separation=3.2, leeway=1.3, rule=_FRAGMENTS))

_SEED = _GENES.system.spaced_seed
# No strides grow with the length here, as a short read may match a whole genome.
_SENSITIVE = Prefilter(
    chance_hits=16,
    stride=1,
    first_stride=1,
    ample_score=0,
    flank_matches=10,
    shortlist=64,
    least_score=26,
    hits=16,
)
_QUICK = _SENSITIVE._replace(
    chance_hits=1, stride=4, first_stride=4, flank_matches=12, least_score=40, hits=8
)
_MATCHING = MatchSearch(
    system=_GENES.system,
    chance_length=ChanceLength(mean=(0.8, -2.0), variance=(0.0, 1.0)),  # BLAST's, for these scores
    least=0.7,
    usual=0.8,
    sweeps=(
        Sweep(_QUICK, _SEED, masks=False),
        Sweep(_SENSITIVE, _SEED, below=0.85, longest=5000),
        Sweep(
            _SENSITIVE._replace(chance_hits=64, flank_matches=7, shortlist=256),
            _SEED._replace(pattern="F" * 14),
            masks=False,
            longest=150,
        ),
    ),
    hit_per_identical=0.05,
    score_per_identical=0.1,
    beyond_bias=0.85,
)

PRESET = Preset(
    name="dna",
    layouts=(Layout.SEQUENCES,),
    tokenizer=Bases(),
    engine=Dna(_NEAR_COPIES, _GENES, _BINS),
    identity=_IDENTITY,
    matching=_MATCHING,
    extension="fasta",
    letters="residues",
    are_bases=True,
)
