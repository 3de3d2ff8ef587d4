"""The options about outputs and messages that several commands share. The others are in `api/options.py`."""

from contextlib import suppress

from cluseq_cli.api.options import CLASSES, OUTPUTS, RUNNING
from cluseq_cli.api.request import FLAG, OUTPUT, Kind, Option, choice, section
from cluseq_cli.core.settings import QUALITY_MEASURES, STANDARD_STREAM


def _minimum(text: str) -> tuple[str, float]:
    measure, _, number = (part.strip() for part in text.lower().partition("="))
    if measure not in QUALITY_MEASURES:
        raise ValueError(f"{measure!r} is not one of {', '.join(QUALITY_MEASURES)}")
    with suppress(ValueError):
        if (-1 if measure == "ari" else 0) <= float(number) <= 1:
            return measure, float(number)
    raise ValueError(f"{text!r} needs a value from 0 to 1, as in {measure}=0.95")


MODEL_CONTENTS = (
    "A model of logs holds the templates, but no text of their slots. Of proteins or DNA, it holds whole "
    "sequences; of text or sessions, short runs of symbols, common paths and the unclustered records; of "
    "topics, their words and phrases."
)
PATH = Option("output", OUTPUT, "Write here, not to standard output.", STANDARD_STREAM, short="-o")
TABLE = PATH, Option("format", choice("tsv", "json"), "Default: tsv, or json for a file named .json.")
SUMMARY, HTML, DESCRIPTIONS, RUN_SUMMARY, _ = VIEWS = section(
    OUTPUTS,
    Option("summary", OUTPUT, "Write a row per cluster: size, representative, what marks it."),
    Option("html", OUTPUT, "Write a page for the browser, which works offline."),
    Option("descriptions", FLAG, "Add a column with each record's full header, line or title."),
    Option("run_summary", OUTPUT, "Write counts, parameters, version and time as JSON."),
    Option("save_model", OUTPUT, f"Save the clusters as a model, for `cluseq score`. {MODEL_CONTENTS}"),
)
GATES = section(
    CLASSES,
    Option("report", OUTPUT, "Write the quality, overall and for each class."),
    Option(
        "min",
        Kind("MEASURE=VALUE", _minimum),
        f"Exit with 1 below this quality. Measures: {', '.join(QUALITY_MEASURES)}.",
        multiple=True,
    ),
)
QUIET = Option("quiet", FLAG, "Print only warnings and errors.", section=RUNNING, short="-q")
