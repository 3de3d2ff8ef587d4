"""Documents, stem by stem."""

from cluseq_cli.core.records import Layout
from cluseq_cli.engines.composition.engine import Composition
from cluseq_cli.engines.composition.kinds import Kind
from cluseq_cli.presets.preset import Preset
from cluseq_cli.tokenizing.words import WordTokens

PRESET = Preset(
    name="words",
    layouts=(Layout.DOCUMENTS,),
    tokenizer=WordTokens(),
    engine=Composition(Kind(usual_depth=1, greatest_depth=4, separation=3.0)),
    extension="jsonl",
)
