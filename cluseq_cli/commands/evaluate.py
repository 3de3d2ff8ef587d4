"""`cluseq evaluate`."""

import click

from cluseq_cli.commands import options
from cluseq_cli.commands.judging import Judge, judging_options, write_report
from cluseq_cli.commands.options import Output
from cluseq_cli.commands.parts import INPUT, command, option
from cluseq_cli.core.errors import CluseqError


@command()
@click.argument("table", type=INPUT)
@options.output_options
@option("--by-name", is_flag=True, help="Match each class with the cluster of its name, as `score` does.")
@judging_options
@options.encoding_option
@options.quiet_option
def evaluate(table: str, output: Output, by_name: bool, judge: Judge, encoding: str) -> None:
    """Measure any tool's clusters against known classes.

    TABLE is the TSV or JSON of cluseq, the two columns of MMseqs2 or DIAMOND, or a .clstr file of CD-HIT.

    Example: cluseq evaluate members.tsv --labels pfam.tsv --min purity=0.95
    """
    from cluseq_cli.runtime.memory import ARRAY_ROOM, make_room

    make_room(ARRAY_ROOM)
    from cluseq_cli.reading.assignments import read_assignments, without_noise

    if not judge.has_labels:
        raise CluseqError("give the known classes with --labels or --label-pattern")
    records, clustering = read_assignments(table, encoding)
    truth = judge.truth(records, encoding, short_ids=True)
    clustering = without_noise(clustering, truth.names if truth and by_name else ())
    evaluation = judge.evaluate(truth, clustering, by_name=by_name)
    assert evaluation
    judge.write_report(evaluation, output)
    write_report(evaluation, output)
    judge.conclude(evaluation)
