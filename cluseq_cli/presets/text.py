"""Sentences and other lines, character by character."""

from cluseq_cli.core.records import Layout
from cluseq_cli.engines.composition.engine import Composition
from cluseq_cli.engines.composition.kinds import Kind
from cluseq_cli.presets.preset import Preset
from cluseq_cli.tokenizing.characters import Characters

PRESET = Preset(
    name="text",
    layouts=(Layout.LINES,),
    tokenizer=Characters(),
    engine=Composition(Kind(usual_depth=2, greatest_depth=4, separation=3.6)),
    letters="characters",
)
