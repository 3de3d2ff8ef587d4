"""Opening a command's inputs, and refusing the options that do not fit what they turn out to be."""

from collections.abc import Sequence
from dataclasses import replace

from cluseq_cli.api.inputs import layouts_of, open_records
from cluseq_cli.commands.documents import FIELD_OPTIONS, WORD_OPTIONS
from cluseq_cli.commands.parts import OUTPUT, only_for, paths_of, was_given
from cluseq_cli.commands.settings import TREE_OPTIONS
from cluseq_cli.core.records import Layout
from cluseq_cli.core.settings import ReadOptions, Settings, TokenOptions
from cluseq_cli.model.model import Model
from cluseq_cli.presets import NAMES, preset_named
from cluseq_cli.reading.inputs import RecordSource
from cluseq_cli.writing.files import check_outputs

_TOKEN_OPTIONS = ("strand", "masks", "separator")
_SETTLED_BY_MODEL = ("clusters", "levels", "by", "strand", "masks", *WORD_OPTIONS, *TREE_OPTIONS)


def open_inputs(paths: Sequence[str], asked: Settings, reading: ReadOptions) -> tuple[RecordSource, Settings]:
    check_reading_options(asked)
    inputs, settings = open_records(paths, asked, reading)
    check_opened(inputs)
    return inputs, settings


def open_for_growing(
    model_path: str, save_path: str | None, paths: Sequence[str], asked: Settings, reading: ReadOptions
) -> tuple[RecordSource, Settings, Model]:
    """The model says how records are read and clustered. Only the grown model may take its place."""
    from cluseq_cli.api.growing import settings_of
    from cluseq_cli.api.models import load_model, open_for

    only_for("a new model, not to --from-model", False, *_SETTLED_BY_MODEL)
    only_for(
        "a new model; --from-model works by the default method", asked.method == Settings.method, "method"
    )
    check_outputs((path for path in paths_of(OUTPUT) if path != save_path), [model_path])
    model = load_model(model_path)
    settings = settings_of(model, asked, asked.granularity if was_given("granularity") else None)
    check_reading_options(settings)
    inputs, model = open_for(model, paths, reading, asked.tokens.separator)
    check_opened(inputs)
    return inputs, replace(settings, tokens=TokenOptions(**model.tokenizer.options)), model


def check_reading_options(asked: Settings) -> None:
    layouts = layouts_of(asked)
    only_for("documents, which --preset words reads", Layout.DOCUMENTS in layouts, "lines", *FIELD_OPTIONS)
    only_for("--preset words", Layout.DOCUMENTS in layouts, *WORD_OPTIONS)
    only_for("--preset events", Layout.EVENT_TABLE in layouts, "session_field")


def check_opened(inputs: RecordSource) -> None:
    check_outputs(paths_of(OUTPUT), inputs.paths)  # those in folders are known only now
    for name in _TOKEN_OPTIONS:
        if was_given(name) and name not in inputs.preset.tokenizer.options:
            takers = " or ".join(each for each in NAMES if name in preset_named(each).tokenizer.options)
            only_for(f"--preset {takers}, and the input is read as {inputs.preset.name}", False, name)
    only_for(f"a session on each line, not to {inputs.layout}", inputs.layout == Layout.LINES, "separator")
