"""Plain Python on another core. Threads cannot share such work, as it holds the interpreter's lock.

`multiprocessing` would fork a process that has threads, or run the caller's script again; and its workers
outlive a parent that is killed.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.runtime.workers import Result, Workers, usable_cores

_PROGRAM = """
import gc, os, pickle, sys, threading, time

def end_with(parent):
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)

threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
function, items = pickle.load(sys.stdin.buffer)
pickle.dump(function(items), sys.stdout.buffer)
"""


def map_in_shares(
    workers: Workers, function: Callable[[Sequence[Any]], Result], items: Sequence[Any], fewest: int
) -> list[Result]:
    """Call `function` on consecutive shares of `fewest` items or more, each in an interpreter of its own.

    The shares follow the number of threads, so the joined results must not depend on them. The function lives
    in a module that is quick to import.
    """
    count = min(workers.threads, usable_cores(), len(items) // fewest)  # each costs memory
    if count < 2:
        return [function(items)]
    shares = [
        items[len(items) * share // count : len(items) * (share + 1) // count] for share in range(count)
    ]
    return list(workers.map_nearby(in_new_interpreter, (function,), shares))


def in_new_interpreter(function: Callable[[Sequence[Any]], Result], items: Sequence[Any]) -> Result:
    call = pickle.dumps(sys.path) + pickle.dumps((function, items))
    # -P: a file in the user's folder must not stand in for a module.
    done = subprocess.run([sys.executable, "-P", "-c", _PROGRAM], input=call, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="backslashreplace").strip().rpartition("\n")[2]
        raise CluseqError(f"a second process failed ({cause or 'killed'}); --threads 1 starts none")
    return pickle.loads(done.stdout)
