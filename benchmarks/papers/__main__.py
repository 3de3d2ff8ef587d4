"""Rerun the experiments of the Hasse and CLUSEQ papers, and print Markdown tables.

Example: python benchmarks/papers table8 table2 --quick
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cluseq_paper
import hasse_paper
from bench import Bench

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.runtime.workers import usable_cores

EXPERIMENTS = hasse_paper.EXPERIMENTS | cluseq_paper.EXPERIMENTS


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar="EXPERIMENT", help=f"default: all of {', '.join(EXPERIMENTS)}"
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="holds proteins/sprot30.fasta and languages/lang3.txt, with their labels; default: the samples",
    )
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that everything runs")
    parser.add_argument(
        "--count", type=int, metavar="N", help="sequences in a synthetic set; default: 10,000"
    )
    parser.add_argument("--length", type=int, metavar="N", help="their mean length; default: 1,000")
    parser.add_argument("--jobs", type=int, default=usable_cores(), metavar="N", help="runs at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - EXPERIMENTS.keys():
        parser.error(f"no such experiment: {', '.join(sorted(unknown))}")
    count, length = (300, 200) if arguments.quick else (10_000, 1000)
    size = arguments.count or count, arguments.length or length
    pool = ProcessPoolExecutor(arguments.jobs)
    bench = Bench(arguments.data, arguments.quick, *size, pool)
    try:
        for section in [EXPERIMENTS[name](bench) for name in arguments.names or EXPERIMENTS]:
            print(section.markdown(), flush=True)
    except CluseqError as error:
        sys.exit(f"papers: {error}")
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
