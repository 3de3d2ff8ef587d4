"""One hidden Markov model: likelihoods by the forward algorithm, and expected counts by forward-backward."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.runtime.kernels import inner, kernel

_BLOCK = 4096  # forward values are kept for this many positions, and worked out again for the others
_STRIDE = 32  # rows of moves are padded to a multiple of this, which spares the vector loops a slow tail


class Hmm(NamedTuple):
    """Probabilities, in single precision; or the counts that they come from."""

    starts: np.ndarray  # by state
    moves: np.ndarray  # by state and next state
    emissions: np.ndarray  # by symbol and state


@kernel
def _padded(moves: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(moves), (len(moves) + _STRIDE - 1) // _STRIDE * _STRIDE), np.float32)
    for state in range(len(moves)):
        for other in range(len(moves)):
            padded[state, other] = moves[state, other]
    return padded


@inner
def _multiply(vector: np.ndarray, matrix: np.ndarray, product: np.ndarray) -> None:
    for column in range(len(product)):
        product[column] = 0
    for row in range(len(matrix)):
        factor = vector[row]
        for column in range(len(product)):
            product[column] += factor * matrix[row, column]


@kernel
def _forward(
    moves: np.ndarray, emissions: np.ndarray, block: np.ndarray, prior: np.ndarray, trail: np.ndarray
) -> float:
    """Advance `prior` over `block`, and return its log likelihood.

    Row t of `trail` gets the states' probabilities given the symbols up to t, and then that of symbol t.
    """
    states, total, product = len(moves), 0.0, 1.0
    for position in range(len(block)):
        symbol, chance = block[position], np.float32(0)
        for state in range(states):
            chance += prior[state] * emissions[symbol, state]
        scale = np.float32(1) / chance
        for state in range(states):
            trail[position, state] = prior[state] * emissions[symbol, state] * scale
        trail[position, states] = chance
        _multiply(trail[position], moves, prior)
        product *= float(chance)
        if product < 1e-250:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel
def log_likelihoods(hmm: Hmm, sequences: Sequences, first: int, stop: int) -> np.ndarray:
    symbols, offsets = sequences
    states, moves = len(hmm.starts), _padded(hmm.moves)
    prior, trail = np.empty(moves.shape[1], np.float32), np.empty((_BLOCK, states + 1), np.float32)
    totals = np.zeros(stop - first, np.float64)
    for index in range(first, stop):
        for state in range(states):
            prior[state] = hmm.starts[state]
        for start in range(offsets[index], offsets[index + 1], _BLOCK):
            block = symbols[start : min(start + _BLOCK, offsets[index + 1])]
            totals[index - first] += _forward(moves, hmm.emissions, block, prior, trail)
    return totals


@kernel
def expected_counts(hmm: Hmm, sequences: Sequences, chosen: np.ndarray, weights: np.ndarray) -> Hmm:
    """Count how often the chosen sequences, each with its weight, use each start, move and emission."""
    symbols, offsets = sequences
    states, moves, moves_back = len(hmm.starts), _padded(hmm.moves), _padded(hmm.moves.T)
    counts = Hmm(np.zeros(states), np.zeros(hmm.moves.shape), np.zeros(hmm.emissions.shape))
    trail, flow = np.empty((_BLOCK, states + 1), np.float32), np.zeros(moves.shape, np.float32)
    for row in range(len(chosen)):
        sequence = symbols[offsets[chosen[row]] : offsets[chosen[row] + 1]]
        blocks = (len(sequence) + _BLOCK - 1) // _BLOCK
        priors = np.zeros((blocks + 1, moves.shape[1]), np.float32)
        behind, ahead = np.zeros(moves.shape[1], np.float32), np.zeros(moves.shape[1], np.float32)
        for state in range(states):
            priors[0, state], behind[state] = hmm.starts[state], weights[row]
        for number in range(blocks - 1):
            for state in range(states):
                priors[number + 1, state] = priors[number, state]
            _forward(moves, hmm.emissions, sequence[number * _BLOCK :][:_BLOCK], priors[number + 1], trail)
        for number in range(blocks - 1, -1, -1):
            block = sequence[number * _BLOCK :][:_BLOCK]
            _forward(moves, hmm.emissions, block, priors[number], trail)
            for position in range(len(block) - 1, -1, -1):
                symbol, scale = block[position], np.float32(1) / trail[position, states]
                for state in range(states):
                    here = trail[position, state]
                    for other in range(len(ahead)):
                        flow[state, other] += here * ahead[other]
                for state in range(states):
                    counts.emissions[symbol, state] += trail[position, state] * behind[state]
                    ahead[state] = behind[state] * hmm.emissions[symbol, state] * scale
                _multiply(ahead, moves_back, behind)
            for state in range(states):
                for other in range(states):
                    counts.moves[state, other] += flow[state, other] * moves[state, other]
                    flow[state, other] = 0
        for state in range(states):
            counts.starts[state] += hmm.starts[state] * ahead[state]
    return counts
