"""Opening a command's inputs, and refusing the options that do not fit what they turn out to be."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cluseq_cli.commands.documents import FIELD_OPTIONS
from cluseq_cli.commands.parts import OUTPUT, only_for, paths_of
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import Layout
from cluseq_cli.core.settings import ReadOptions, Settings
from cluseq_cli.reading.inputs import DocumentInputs, Inputs, RecordSource
from cluseq_cli.writing.files import check_outputs


def open_inputs(
    paths: Sequence[str], asked: Settings, reading: ReadOptions, *, of_model: bool = False
) -> tuple[RecordSource, Settings]:
    """Return the inputs, and the settings with the preset and the separator that they call for."""
    by_words = asked.tokens.tokens == "words"
    only_for("documents, which --tokens words reads", by_words, "lines", *FIELD_OPTIONS)
    only_for("--preset text", asked.preset in ("auto", "text"), "unit")
    only_for("--preset events", asked.preset in ("auto", "events") and not by_words, "session_field")
    inputs: RecordSource
    if by_words:
        inputs = DocumentInputs(paths, reading)
        check_outputs(paths_of(OUTPUT), inputs.paths)
    elif folder := next((path for path in paths if Path(path).is_dir()), None):
        raise CluseqError(f"{folder} is a folder; name its files, as in {Path(folder, '*')}")
    else:
        inputs = Inputs(paths, asked.preset, reading, separator=asked.tokens.separator, of_model=of_model)
    for preset, name in (("dna", "strand"), ("log", "masks"), ("events", "separator")):
        only_for(
            f"--preset {preset}, and the input is read as {inputs.preset}", inputs.preset == preset, name
        )
    only_for(f"a session on each line, not to {inputs.layout}", inputs.layout == Layout.LINES, "separator")
    tokens = replace(asked.tokens, separator=inputs.separator)
    return inputs, replace(asked, preset=inputs.preset, tokens=tokens)
