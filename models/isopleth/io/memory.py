"""How much memory this process may still take."""

from pathlib import Path

import psutil

# For control groups of version 2 and of version 1: where they are, and the file with the limit.
_GROUPS = {
    "": ("/sys/fs/cgroup", "memory.max"),
    "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


def free_bytes() -> int:
    """What the machine has free, or less under `ulimit -v`, in a container or in a batch job."""
    process, limits = psutil.Process(), [psutil.virtual_memory().available]
    if psutil.LINUX:
        used = process.memory_info()
        limits += [limit - used.rss for limit in _group_limits(Path("/proc/self/cgroup"))]
        if (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(addresses - used.vms)
    return int(min(limits))


def _group_limits(membership: Path) -> list[int]:
    """The limits on this process's control groups, and on the groups around them."""
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _GROUPS:
            root, name = _GROUPS[controller]
            own = Path(group.lstrip("/"))
            files = (root / folder / name for folder in (own, *own.parents))
            limits += [file.read_text().strip() for file in files if file.exists()]
    return [int(limit) for limit in limits if limit != "max"]
