import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "papers"


def test_an_experiment_prints_its_results_beside_the_printed_ones():
    done = subprocess.run([sys.executable, SCRIPT, "--quick", "table4"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| english | 60 | 0.86 / 0.84 |" in done.stdout
