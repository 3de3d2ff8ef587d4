"""Record which kernels a run on each sample calls, in order. As a script, write the lists for first runs."""

import json
import multiprocessing
import os
import random
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from families import DNA, family, mutated
from numba.core.dispatcher import Dispatcher

from cluseq_cli.commands.main import cli
from cluseq_cli.runtime import first_run

SAMPLES = Path(__file__).parents[1] / "sample_data"
RUNS = (
    "cluster proteins.fasta",
    "cluster proteins.fasta --identity 0.9",
    "cluster {folder}/reads.fasta",
    "cluster fragments.fasta --identity 0.97",
    "cluster sentences.txt",
    "cluster sessions.txt",
    "cluster server.log",
)


def record(run):
    """It needs a process of its own, in which no kernel has been called."""
    kinds, calls, compile_for = [], [], Dispatcher._compile_for_args

    def noting(kernel, *arguments):
        name = f"{kernel.py_func.__module__}:{kernel.__qualname__}"
        calls.append([name, *(first_run.described(kernel.typeof_pyval(each)) for each in arguments)])
        return compile_for(kernel, *arguments)

    Dispatcher._compile_for_args = noting
    first_run.compiling_ahead = lambda kind, workers: nullcontext(kinds.append(kind))
    os.chdir(SAMPLES)
    cli([*run, "--threads", "1", "--quiet", "--output", os.devnull], standalone_mode=False)
    return kinds[0], calls


def lists():
    """The sample of DNA has no relatives, and so would leave out most kernels."""
    reads = [read for gene in family(0, 3, 300, 0.1, DNA) for read in [gene] * 20]
    reads += [mutated(random.Random(seed), read, 0.02, DNA) for seed, read in enumerate(reads)]
    with (
        TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        Path(folder, "reads.fasta").write_text("".join(f">{row}\n{read}\n" for row, read in enumerate(reads)))
        return dict(
            pool.map(
                record, [[word.format(folder=folder) for word in run.split()] for run in RUNS], chunksize=1
            )
        )


if __name__ == "__main__":
    parts = [f'"{kind}": [\n' + ",\n".join(map(json.dumps, calls)) + "\n]" for kind, calls in lists().items()]
    first_run.LISTS.write_text("{" + ",\n".join(parts) + "}\n")
