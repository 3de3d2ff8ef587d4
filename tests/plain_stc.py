"""Suffix trees and base clusters by listing every phrase."""

from collections import defaultdict


def phrases(string):
    return [(start, tuple(string[start:stop])) for stop in range(len(string) + 1) for start in range(stop)]


def inner_nodes(strings):
    """Map each phrase that goes on in two ways to its count. Every string ends in a way of its own."""
    followers = defaultdict(list)
    for number, string in enumerate(strings):
        for start, phrase in phrases(string):
            followers[phrase].append([*string, f"end {number}"][start + len(phrase)])
    return {phrase: len(after) for phrase, after in followers.items() if len(set(after)) > 1}


def base_clusters(documents):
    """Map each inner node to its documents, where there are two or more."""
    holders = defaultdict(set)
    for number, document in enumerate(documents):
        for _, phrase in phrases(document):
            holders[phrase].add(number)
    return {phrase: holders[phrase] for phrase in inner_nodes(documents) if len(holders[phrase]) > 1}
