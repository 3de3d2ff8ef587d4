"""From paths and settings to records, and from texts to an engine's job."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import Framing, Layout
from cluseq_cli.core.settings import AUTO, ReadOptions, Settings
from cluseq_cli.engines.engine import Job
from cluseq_cli.presets import preset_named
from cluseq_cli.reading.inputs import DocumentInputs, Inputs, RecordSource
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.tokenizer import Tokenizer


def open_records(
    paths: Sequence[str],
    asked: Settings,
    reading: ReadOptions,
    *,
    of_model: bool = False,
    framing: Framing | None = None,
) -> tuple[RecordSource, Settings]:
    """Return the inputs, and the settings with the preset and the separator that they call for."""
    inputs: RecordSource
    if Layout.DOCUMENTS in layouts_of(asked):
        inputs = DocumentInputs(paths, preset_named(asked.preset), reading)
    elif folder := next((path for path in paths if Path(path).is_dir()), None):
        raise CluseqError(f"{folder} is a folder; name its files, as in {Path(folder, '*')}")
    else:
        inputs = Inputs(
            paths,
            asked.preset,
            reading,
            separator=asked.tokens.separator,
            of_model=of_model,
            framing=framing,
            minds_short=asked.identity is None,  # identity is as sure for a few letters as for many
        )
    tokens = replace(asked.tokens, separator=inputs.separator)
    return inputs, replace(asked, preset=inputs.preset.name, tokens=tokens)


def layouts_of(settings: Settings) -> tuple[Layout, ...]:
    """Say how the records may lie. Documents are read only on request."""
    if settings.preset == AUTO:
        return tuple(layout for layout in Layout if layout != Layout.DOCUMENTS)
    return preset_named(settings.preset).layouts


def tokenizer_of(settings: Settings) -> Tokenizer:
    return preset_named(settings.preset).tokenizer.with_options(settings.tokens)


def job_of(texts: Sequence[str], settings: Settings, workers: Workers) -> Job:
    tokenizer, corpus = tokenizer_of(settings).fit(texts, workers)
    return Job(corpus, tokenizer, settings, workers)
