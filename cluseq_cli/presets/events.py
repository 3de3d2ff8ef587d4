"""Sessions, event by event."""

from cluseq_cli.core.records import Layout
from cluseq_cli.engines.composition.journeys import Journeys
from cluseq_cli.engines.composition.kinds import Kind
from cluseq_cli.presets.preset import Preset
from cluseq_cli.tokenizing.events import Events

PRESET = Preset(
    name="events",
    layouts=(Layout.LINES, Layout.EVENT_TABLE, Layout.ACCESS_LOG),
    tokenizer=Events(),
    # Kinds of session overlap more than languages do.
    engine=Journeys(Kind(usual_depth=1, greatest_depth=4, separation=3.0, overlaps=True)),
)
