"""DNA: find the relatives first.

Then each group of them stays whole or parts by distance, and composition bins what is left.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, without_gaps
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import weighted_medians
from cluseq_cli.core.wording import counted
from cluseq_cli.engines.composition.engine import Composition
from cluseq_cli.engines.dna import distance_rule
from cluseq_cli.engines.dna.copies import originals
from cluseq_cli.engines.dna.distances import FAR
from cluseq_cli.engines.dna.evidence import are_genes, are_whole_genes
from cluseq_cli.engines.dna.groups import RelatedGroups
from cluseq_cli.engines.dna.rule import BY_ALIGNMENT, BY_COMPOSITION, BY_DISTANCE, Rule, parts_of
from cluseq_cli.engines.engine import Engine, Found, Job
from cluseq_cli.engines.identity.engine import Identity
from cluseq_cli.model.model import Model
from cluseq_cli.pst.forest import Members
from cluseq_cli.seqsearch.homology.families import find_homologues
from cluseq_cli.seqsearch.homology.joining import joint_families
from cluseq_cli.seqsearch.homology.parameters import HomologySearch
from cluseq_cli.seqsearch.homology.training import non_redundant, rule_of, trained, tree_shape
from cluseq_cli.seqsearch.sketches import Sizing

# Records without relatives are binned if their N50, in which a whole gene counts as 0, is that of contigs.
# Shorter ones are more often RNAs or reads.
_LEAST_N50, _SHORTEST_CONTIG = 400, 200
_FEWEST_CONTIGS = 6  # two bins need as many
_FEW_RELATIVES = 4  # of up to so many that overlap, bins learn one, lest they pass for a genome of their own
_ANY_RELATIVE = 0.25  # the distance up to which a known class, or one of K, takes its nearest records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dna(Engine):
    smallest_cluster = 1  # a record may stand for many reads, so the engine counts for itself
    is_random = True
    has_hierarchy = True

    copies: Identity
    search: HomologySearch
    composition: Composition

    def suited_to(self, job: Job) -> Engine:
        has_only_bins = job.earlier and isinstance(job.earlier.rule, type(self.composition.kind.rule))
        return self.composition if job.settings.by == "composition" or has_only_bins else self

    def find(self, job: Job) -> Found:
        settings, groups = job.settings, self._groups(job)
        is_contig = _are_contigs(job, groups)
        if settings.clusters and _are_most(is_contig, job):  # one count cannot be shared by two methods
            return self._only_bins(self.composition.find(job), job)
        bins = None if settings.clusters else self._bins(job, groups, np.flatnonzero(is_contig))
        is_contig &= bins is not None

        is_binned = np.bincount(groups.leaf_of, is_contig) > 0
        labels = without_gaps(np.where(is_binned, UNCLUSTERED, groups.chosen(settings)))
        if bins and not job.earlier and labels.max() == UNCLUSTERED:
            return self._only_bins(_spread(bins, is_contig), job)

        model = job.capped(
            self._model(job, groups, Members.from_labels(labels), bins.model if bins else None)
        )
        members = Members.from_labels(labels[groups.leaf_of])
        scored = model.score_pairs(job.corpus.sequences, members.sequence, members.tree, job.workers)
        found = Found(model, scored, groups.all(settings), job.abundances, groups)
        _tell(groups, labels, bins)
        return _large_enough(_with_bins(found, _spread(bins, is_contig)), job) if bins else found

    def admit_together(self, job: Job, model: Model) -> np.ndarray | None:
        if BY_ALIGNMENT not in (parts := parts_of(model)) or job.settings.granularity != "normal":
            return None
        clusters, part = parts[BY_ALIGNMENT]
        return np.append(clusters, UNCLUSTERED)[joint_families(part, job.corpus, self.search, job.workers)]

    def train(self, job: Job, members: Members) -> Model:
        groups = self._groups(job)
        if _are_most(_are_contigs(job, groups), job):
            return self.composition.train(job, members)
        keys = np.unique(groups.leaf_of[members.sequence] * members.tree_count + members.tree)
        classes = Members(*np.divmod(keys, members.tree_count), members.tree_count)
        return self._model(
            replace(job, settings=replace(job.settings, clusters=members.tree_count)), groups, classes, None
        )

    def _groups(self, job: Job) -> RelatedGroups:
        leaves, leaf_of = np.unique(originals(job, self.copies), return_inverse=True)
        homologues = find_homologues(job.corpus.take(leaves), job.tokenizer.strands, self.search, job.workers)
        return RelatedGroups(homologues, leaf_of, job.abundances, job.settings.by)

    def _bins(self, job: Job, groups: RelatedGroups, contigs: np.ndarray) -> Found | None:
        """A single bin would say nothing. A model grows bins only if it has some, as their trees differ."""
        earlier = parts_of(job.earlier).get(BY_COMPOSITION) if job.earlier else None
        if len(contigs) < (1 if earlier else _FEWEST_CONTIGS) or (job.earlier and not earlier):
            return None
        family = groups.family[groups.leaf_of[contigs]]
        is_learnt = groups.sizes[family] > _FEW_RELATIVES
        longest_first = np.argsort(-job.corpus.sequences.lengths[contigs], kind="stable")
        is_learnt[longest_first[np.unique(family[longest_first], return_index=True)[1]]] = True
        weights = job.corpus.weights[contigs[is_learnt]]
        records = np.repeat(np.arange(len(weights)), weights)
        part = replace(job.corpus.take(contigs[is_learnt]), weights=weights, sequence_of=records)
        found = self.composition.find(replace(job, corpus=part, earlier=earlier[1] if earlier else None))
        if not earlier and len(found.model.names) < 2:
            return None
        if is_learnt.all():
            return found
        return replace(
            found, members=found.model.rule.place(found.model, job.corpus.take(contigs), job.workers)
        )

    def _only_bins(self, bins: Found, job: Job) -> Found:
        if job.settings.levels or job.settings.wants_dendrogram or job.settings.cut is not None:
            raise CluseqError("the records fall into bins, which have no hierarchy; see --by alignment")
        bins = _large_enough(bins, job)
        log.info("%s by composition", counted(int(np.count_nonzero(bins.members.sizes())), "bin"))
        return bins

    def _model(self, job: Job, groups: RelatedGroups, members: Members, bins: Model | None) -> Model:
        """If there are bins, their suffix trees' parameters serve all clusters."""
        homologues, settings, count = groups.homologues, job.settings, members.tree_count
        is_split = groups.is_split[groups.family] | (settings.granularity == "fine")
        if settings.cut is not None:
            is_split = np.full(len(is_split), settings.cut > 1 - FAR)
        by_distance = np.bincount(members.tree, is_split[members.sequence] - 0.5, count) > 0
        rule = Rule(
            tuple(np.where(by_distance, BY_DISTANCE, BY_ALIGNMENT).tolist()),
            distance_rule.Rule(None, Sizing()),
            rule_of(homologues, homologues.merging.needed),
            self.composition.kind.rule,
            _SHORTEST_CONTIG,
            _ANY_RELATIVE,
        )
        blank = job.blank_model(rule, *tree_shape(homologues, settings.tree))
        if bins:
            blank = replace(blank, parameters=bins.parameters, background=bins.background)
        both = members.on_strands(homologues.strands)
        seeds = non_redundant(both, homologues)
        near, far = by_distance[members.tree], ~by_distance[seeds.tree]
        representatives = Members(
            np.append(members.sequence[near] * homologues.strands, seeds.sequence[far]),
            np.append(members.tree[near], seeds.tree[far]),
            count,
        )
        model = trained(blank, homologues, both, representatives)
        reach = np.full(len(groups.family), _ANY_RELATIVE) if settings.clusters else groups.reach(settings)
        reaches = weighted_medians(reach[members.sequence], np.ones(len(members.tree)), members.tree, count)
        return replace(model, thresholds=np.where(by_distance, reaches, model.thresholds))


def _are_contigs(job: Job, groups: RelatedGroups) -> np.ndarray:
    """Mark the sequences that are taken for pieces of genomes: no genes, and long enough."""
    sequences, family = job.corpus.sequences, groups.family[groups.leaf_of]
    lengths = sequences.lengths
    is_long = (lengths >= _SHORTEST_CONTIG) & (job.settings.by is None)
    wanted = np.bincount(family, is_long) > 0
    is_left = np.where(wanted, ~are_genes(job, groups, groups.family, wanted), groups.sizes < 2)[family]
    n50 = weighted_medians(lengths * ~are_whole_genes(sequences), lengths * is_left, 0 * family, 1)
    return is_left & is_long & (n50 >= _LEAST_N50)


def _are_most(sequences: np.ndarray, job: Job) -> bool:
    return bool(2 * job.abundances[sequences].sum() > job.abundances.sum())


def _spread(bins: Found, is_contig: np.ndarray) -> Found:
    record = np.flatnonzero(is_contig)[bins.members.record]
    return replace(bins, members=replace(bins.members, record_count=len(is_contig), record=record))


def _with_bins(found: Found, bins: Found) -> Found:
    """A bin is the same at every level."""
    model, rule, labels = found.model.with_more(bins.model), found.model.rule, bins.members.labels()
    assert isinstance(rule, Rule) and isinstance(bins.model.rule, type(rule.by_composition))
    kinds = (*rule.kinds, *[BY_COMPOSITION] * len(bins.model.names))
    binned = replace(bins.members, cluster=len(found.model.names) + bins.members.cluster)
    return replace(
        found,
        model=replace(model, rule=replace(rule, kinds=kinds, by_composition=bins.model.rule)),
        members=replace(found.members, names=model.names).with_rows(binned),
        levels={
            name: np.where(labels < 0, level, level.max() + 1 + labels)
            for name, level in found.levels.items()
        },
    )


def _large_enough(found: Found, job: Job) -> Found:
    members, best = found.members, found.members.best()
    sizes = np.bincount(best.cluster, job.abundances[best.record], len(members.names))
    return replace(found, members=members.rows(sizes[members.cluster] > 1))


def _tell(groups: RelatedGroups, labels: np.ndarray, bins: Found | None) -> None:
    is_used = np.bincount(groups.family, labels != UNCLUSTERED) > 0
    parted, whole = (
        int(np.sum(groups.is_split & (is_used | (bins is None)))),
        int(np.sum(is_used & ~groups.is_split)),
    )
    done = [
        f"{counted(parted, 'group')} of one gene or genome parted by distance" if parted else "",
        f"{counted(whole, 'group')} of relatives found by alignment" if whole else "",
        f"{counted(len(bins.model.names), 'bin')} by composition" if bins else "",
    ]
    log.info("%s", "; ".join(filter(None, done)) or "no record has a relative; see --by composition")
    if errors := groups.errors.max(initial=0):
        log.info("some reads show about %.0f%% errors, which the distances allow for", 100 * errors)
