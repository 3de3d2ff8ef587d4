"""Opening a command's inputs, and refusing the options that do not fit what they turn out to be."""

from collections.abc import Sequence
from dataclasses import replace

from cluseq_cli.commands.parts import only_for
from cluseq_cli.core.settings import ReadOptions, Settings
from cluseq_cli.reading.inputs import LINES, Inputs


def open_inputs(
    paths: Sequence[str], asked: Settings, reading: ReadOptions, *, of_model: bool = False
) -> tuple[Inputs, Settings]:
    """Return the inputs, and the settings with the preset and the separator that they call for."""
    inputs = Inputs(paths, asked.preset, reading, separator=asked.tokens.separator, of_model=of_model)
    for preset, name in (("dna", "strand"), ("log", "masks"), ("events", "separator")):
        only_for(
            f"--preset {preset}, and the input is read as {inputs.preset}", inputs.preset == preset, name
        )
    only_for(f"a session on each line, not to {inputs.layout}", inputs.layout == LINES, "separator")
    return inputs, replace(
        asked, preset=inputs.preset, tokens=replace(asked.tokens, separator=inputs.separator)
    )
