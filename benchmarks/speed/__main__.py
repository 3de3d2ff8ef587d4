"""Time cluseq beside its peers, as whole processes and in turns, and print Markdown tables.

Example: python benchmarks/speed races growth --only proteins --data DIR
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from cases import SECTIONS, Case

HERE = Path(__file__).resolve().parent
_LONG_RUN = 20  # seconds; one turn of such a case is enough


class NotRunError(Exception):
    """A peer is not installed, an input is missing, or a command failed."""


def measure(command: str, folder: Path) -> tuple[float, float]:
    """Return wall seconds and peak megabytes."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["bash", "-c", command], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise NotRunError(" ".join(errors.read().decode(errors="replace").split())[-120:])
        return time.perf_counter() - start, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def with_inputs(command: str, inputs: Path) -> str:
    """Inputs are made by another process, as a child's peak memory starts at its parent's."""
    for name in re.findall(r"@([\w.-]+)", command):
        if not (inputs / name).exists():
            with tempfile.TemporaryDirectory(dir=inputs) as draft:
                measure(f'"$PYTHON" "$HERE/inputs.py" "$DATA" {name}', Path(draft))
                shutil.copytree(draft, inputs, dirs_exist_ok=True)
    return command.replace("@", '"$INPUTS"/')


def rows_of(case: Case, inputs: Path, runs: int) -> list[str]:
    commands = [with_inputs(item.command, inputs) for item in (case, *case.rivals)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(with_inputs(case.setup, inputs), folder)
        measure(commands[0], folder)  # fills the caches of compiled code and of files
        turns = [[measure(command, folder) for command in commands]]
        while len(turns) < runs and max(seconds for seconds, _ in turns[0]) < _LONG_RUN:
            turns.append([measure(command, folder) for command in commands])
    costs = [(median(s for s, _ in runs), max(mb for _, mb in runs)) for runs in zip(*turns, strict=True)]
    ours = f"| {case.name} | {costs[0][0]:.2f} | {costs[0][1]:.0f} |"
    return [
        f"{ours} {rival.name} | {seconds * rival.factor:.2f} | {megabytes:.0f} |"
        f" {seconds * rival.factor / costs[0][0]:.2f} | {rival.wanted} |"
        for rival, (seconds, megabytes) in zip(case.rivals, costs[1:], strict=True)
    ] or [ours + " |" * 5]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"default: {', '.join(SECTIONS)}")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases with such a name")
    parser.add_argument("--data", type=Path, default=HERE, metavar="DIR", help="the labelled sets")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep the generated inputs here")
    parser.add_argument("--runs", type=int, default=3, metavar="N")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = (arguments.inputs or Path(scratch)).resolve()
        inputs.mkdir(exist_ok=True)
        paths = {"HERE": HERE, "DATA": arguments.data.resolve(), "INPUTS": inputs, "PYTHON": sys.executable}
        os.environ.update({name: str(path) for name, path in paths.items()})
        os.environ["SAMPLES"] = str(HERE.parents[1] / "sample_data")
        os.environ["PEER"], os.environ["THREADS"] = f"{sys.executable} {HERE}/peers.py", str(os.cpu_count())
        os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
        for section in arguments.sections or SECTIONS:
            print(f"\n## {section}\n\n| Case | s | MB | Beside | s | MB | Its time / ours | Wanted |")
            print("|---|--:|--:|---|--:|--:|--:|---|")
            for case in SECTIONS[section]:
                if re.search(arguments.only, case.name):
                    try:
                        print(*rows_of(case, inputs, arguments.runs), sep="\n", flush=True)
                    except NotRunError as reason:
                        print(f"| {case.name} | not run: {reason} |", flush=True)


if __name__ == "__main__":
    main()
