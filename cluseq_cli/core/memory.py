"""How much memory a job may count on."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def usable_memory() -> int:
    """Return the least of the machine's memory, the container's and what `ulimit -v` leaves, in bytes."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    limits = [os.sysconf("SC_PHYS_PAGES") * page]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or one without a limit
            limits.append(int(Path(path).read_text()))
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_space != resource.RLIM_INFINITY:
        with suppress(OSError):
            address_space -= int(Path("/proc/self/statm").read_text().split()[0]) * page
        limits.append(max(address_space, 0))
    return min(limits)
