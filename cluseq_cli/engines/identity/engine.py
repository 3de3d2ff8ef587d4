"""The engine behind --identity."""

from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.corpus import unknown_places
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.engines.engine import Engine, Found, Job
from cluseq_cli.engines.identity.rule import Rule, members_of
from cluseq_cli.model.model import Model
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.parameters import class_of_each
from cluseq_cli.seqsearch.identity.greedy import greedy_clusters
from cluseq_cli.seqsearch.identity.parameters import Sensitivity
from cluseq_cli.seqsearch.identity.search import no_matches
from cluseq_cli.seqsearch.identity.verification import IDENTICAL, MATCH, STOP
from cluseq_cli.seqsearch.selection import Selection


@dataclass(frozen=True)
class Identity(Engine):
    smallest_cluster = 1  # the representatives are to be the whole non-redundant set

    least: float  # identity; below it, chance alone comes close
    substitution: tuple[tuple[int, ...], ...]
    gaps: tuple[int, int]
    reduced_alphabet: tuple[str, ...]  # classes of letters for the k-mers; there is room for 15
    sensitivity: Sensitivity
    # From this many on, copies are reads, and abundance goes before length.
    copies_of_reads: int | None = None
    is_exact: bool = True  # or else the search is brief, and counts only the identical letters that it needs

    def find(self, job: Job) -> Found:
        rule, corpus, lengths = self.rule(job), job.corpus, job.corpus.sequences.lengths
        order = self._order(job)
        searches = (
            rule.search(job.tokenizer.strands, job.workers, first_fit=it, is_exact=self.is_exact)
            for it in (True, False)
        )
        found = greedy_clusters(Selection.of(corpus.sequences, order), *searches)
        is_chosen = found[:, MATCH] == UNCLUSTERED
        chosen, matches = order[is_chosen], no_matches(len(corpus))
        matches[chosen, MATCH] = np.arange(len(chosen))
        found[:, MATCH] = matches[np.where(is_chosen, order, found[:, MATCH]), MATCH]
        matches[order] = found
        matches[chosen, IDENTICAL] = matches[chosen, STOP] = lengths[chosen]
        model = job.model_without_trees(rule).with_clusters(len(chosen))
        if job.will_place:
            model = model.with_representatives(corpus.sequences.take(chosen), np.arange(len(chosen)))
        preference = np.bincount(chosen, minlength=len(corpus))
        return Found(model, members_of(matches, corpus, model.names), preference=preference)

    def train(self, job: Job, members: Members) -> Model:
        raise CluseqError("--identity finds its own clusters, and takes no labels")

    def rule(self, job: Job) -> Rule:
        identity, coverage = job.settings.identity, job.settings.coverage
        if identity is None or not self.least <= identity <= 1:
            raise CluseqError(
                f"--identity must be from {self.least} to 1 for --preset {job.settings.preset}; "
                "leave it out to find families of more distant relatives"
            )
        reduced_alphabet = tuple(class_of_each(self.reduced_alphabet, job.corpus.alphabet).tolist())
        return Rule(
            float(identity), float(coverage), self.substitution, self.gaps, reduced_alphabet, self.sensitivity
        )

    def _order(self, job: Job) -> np.ndarray:
        """List the sequences that have letters, in the order in which they may become representatives."""
        lengths, abundances = job.corpus.sequences.lengths, job.abundances
        reads = np.zeros(len(lengths), np.int64)
        if self.copies_of_reads:
            is_stated = abundances > job.corpus.weights
            reads = np.where(is_stated | (abundances >= self.copies_of_reads), abundances, 0)
        symbols, offsets = job.corpus.sequences
        known = lengths - np.diff(np.searchsorted(unknown_places(symbols), offsets))
        order = np.lexsort((lengths, -abundances, -known, -reads))
        return order[lengths[order] > 0]
