"""The options that say how files become documents, and documents words."""

import click

from cluseq_cli.commands.parts import OUTPUT, bundle, only_for, option, paths_of, together
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import LANGUAGES, STEMMERS, DocumentOptions, TokenOptions

DOCUMENTS, WORDS = "Documents", "Words"
FIELD_OPTIONS = ("id_field", "title_field", "text_fields")
WORD_OPTIONS = ("stemmer", "language", "stop_words")


def word_tokens(stemmer: str | None, language: str, stop_words: str | None) -> TokenOptions:
    """Make the values of `word_options` into options for the tokenizer."""
    given = click.get_current_context().params
    if stemmer == "paice-husk" and language != "english":
        raise CluseqError(f"the Paice/Husk stemmer is for English, not for {language}")
    is_as_published = given.get("method") == "paper" and language == "english"
    return TokenOptions(
        stemmer=stemmer or ("paice-husk" if is_as_published else "snowball"),
        language=language,
        stop_words=None if stop_words is None else _read_stop_words(stop_words, given["encoding"]),
    )


def _read_stop_words(path: str, encoding: str) -> tuple[str, ...]:
    from cluseq_cli.reading.documents import read_word_list
    from cluseq_cli.writing.files import check_outputs

    if path == "none":
        return ()
    check_outputs(paths_of(OUTPUT), [path])
    return read_word_list(path, encoding)


def _document_options(
    lines: bool, id_field: str | None, title_field: str | None, text_fields: tuple[str, ...]
) -> DocumentOptions:
    only_for("tables and JSON, not to --lines", not lines, *FIELD_OPTIONS)
    return DocumentOptions(lines, id_field, title_field, text_fields)


document_options = bundle(
    "documents",
    _document_options,
    option("--lines", is_flag=True, section=DOCUMENTS, help="Read each line as a document."),
    option("--id-field", metavar="NAME", section=DOCUMENTS, help="In a table or JSON. Default: id."),
    option("--title-field", metavar="NAME", section=DOCUMENTS, help="Default: title or subject."),
    option(
        "--text-field",
        "text_fields",
        metavar="NAME",
        multiple=True,
        section=DOCUMENTS,
        help="Repeatable. Default: text, body, content, snippet, abstract or description.",
    ),
)
word_options = together(
    option(
        "--language",
        type=click.Choice(LANGUAGES, case_sensitive=False),
        default="english",
        metavar="NAME",
        section=WORDS,
        help=f"For stems and stop words: {', '.join(LANGUAGES)}. Default: english.",
    ),
    option("--stemmer", type=click.Choice(STEMMERS), section=WORDS, help="Default: snowball."),
    option(
        "--stop-words",
        metavar="FILE|none",
        section=WORDS,
        help="The words that mark no topic, in place of the language's.",
    ),
)
