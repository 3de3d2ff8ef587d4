"""The migration of format 2. Its arrays are those of format 3; some keys of its header have other names."""

from typing import Any

_KMERS = {"classes": "reduced_alphabet", "variety": "effective_letters", "crowding": "chance_hits"}
_SKETCHES = {
    "shortest_word": "least_k",
    "fewest_words": "fewest_kmers",
    "most_words": "most_kmers",
    "words_per_chance_match": "kmers_per_chance_match",
}
_HOMOLOGY = _KMERS | {
    "residues": "system",
    "nats_per_point": "lambda_",
    "chance_factor": "k",
    "ungapped_nats": "ungapped_lambda",
    "reverses": "reverse_null",
    "wording": "spaced_seed",
    "fewest_words": "fewest_kmers",
    "words": "kmers",
    "search": "prefilter",
    "glance": "first_stride",
    "plain_score": "ample_score",
    "plain_hit": "strong_hit",
    "demand": "threshold",
    "pair": "margin",
    "judging": "test",
    "doubt": "standard_errors",
    "enough_evidence": "ample",
    "strong_evidence": "strong_above",
    "no_evidence": "unrelated_below",
}
_IDENTITY = _KMERS | {
    "effort": "sensitivity",
    "changes_per_word": "changes_per_kmer",
    "shared_words": "shared_kmers",
    "entries_of_common_words": "entries_of_common_kmers",
    "gram_rarity": "qgram_rarity",
}
# For each engine: the keys of its rule and tokenizer, at any depth, and their names in format 3.
_RENAMED = {"homology": _HOMOLOGY, "markers": _SKETCHES, "dna": _HOMOLOGY | _SKETCHES, "identity": _IDENTITY}


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """Return the header in format 3."""
    names = _RENAMED.get(header["engine"], {})
    header = header | {"format": 3} | {key: _renamed(header[key], names) for key in ("rule", "tokens")}
    header |= {"marks": [], "cut": None, "inputs": []}
    fields = "id_field", "title_field", "session_field", "event_field", "time_field"
    header["fields"] = dict.fromkeys(fields) | {"text_fields": []}
    header["chimeras"] = None
    if header["engine"] == "identity":  # its trees were all empty
        header["parameters"], header["rule"]["covers_gaps"] = None, True
        header["rule"]["sensitivity"] |= {
            "long_length": 1 << 40,
            "different_kmers": 16,
            "second_stride": 1,
            "thrift": 1,
            "convincing_kmers": 1 << 40,
        }
    if header["engine"] in ("homology", "dna"):
        rule = header["rule"].get("by_alignment", header["rule"])
        rule["prefilter"] |= {"letters_per_stride": 1 << 40, "entries_per_kmer": 1 << 20}
        del rule["tags"]["common"]  # only learning read it
    if header["engine"] == "dna":
        header["rule"] |= {"shortest_contig": 0, "group_distance": 0.0}
    if header["engine"] == "topics":
        header["rule"] = _topics(header["rule"])
    if header["engine"] == "templates":
        header["rule"]["invariants"] = None
    if header["preset"] == "log":
        header["tokens"] |= {"message_fields": [], "name_fields": [], "name_gap": "(?!)"}
        header["tokens"]["framing"]["directives"] = False
    return header


def _topics(rule: dict[str, Any]) -> dict[str, Any]:
    space = rule["placing"].pop("space")
    rule = rule.pop("placing") | rule | {"embedder": space.pop("meaning")} | space
    rule |= {"strays": None, "scores_cosines": False}
    rule["cleaning"]["signatures"] = {"lines": ["<u8", [0], ""], "reach": 0, "longest": 0}
    for centroids in filter(None, (rule["leaves"]["topics"], rule["leaves"]["parts"])):
        centroids["admission"] |= {"large_size": 2**31 - 1, "length_power": 0.5}
    if embedder := rule["embedder"]:  # only its weights were pinned
        embedder |= {"checksums": [embedder.pop("checksum")], "legibility": None}
    names = {"idle": "stop_keys", "emphasis": "boosts", "meaning": "embeddings", "admission": "thresholds"}
    return _renamed(rule, names)


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(item, names) for key, item in value.items()}
    return value
