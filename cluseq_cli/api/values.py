"""The text in the slots of log records' templates."""

from collections.abc import Sequence

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.model.model import Model
from cluseq_cli.tokenizing.log_values import slot_values
from cluseq_cli.tokenizing.logs import LogTokens


def values_of(texts: Sequence[str], labels: np.ndarray, model: Model) -> list[list[str]]:
    """`labels` are the records' clusters in the model. One that is in none has no values."""
    if not (model.rule.has_templates and isinstance(model.tokenizer, LogTokens)):
        raise CluseqError("--values applies only to the templates of logs")
    if "templates" not in model.derived:
        model.derived["templates"] = [*map(tuple, model.rule.describe(model)), ()]
    return slot_values(
        model.tokenizer, texts, list(map(model.derived["templates"].__getitem__, labels.tolist()))
    )
