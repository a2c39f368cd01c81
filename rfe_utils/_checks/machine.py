"""The memory that is left to us, which in a container or a batch job is less than the machine's."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which version 2 leaves unnamed: the files of the limit and the use, and a prefix.
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def shared_memory() -> int:
    """The bytes that this process and its children may still take together."""
    return max(0, min([psutil.virtual_memory().available, *_room_in_control_groups()]))


def own_memory() -> int:
    """The bytes that this process may still take. `ulimit` binds each process on its own."""
    room = [shared_memory()]
    if sys.platform == "linux":  # elsewhere these limits are absent, or not enforced
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(max(0, limit - size))
    return min(room)


def _room_in_control_groups() -> Iterator[int]:
    """For our own group and each above it, since SLURM limits the job and not its step."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller in _FILES:
            limit, use, prefix = _FILES[controller]
            group = Path(name.lstrip("/"))
            for folder in (_GROUPS / controller / part for part in (group, *group.parents)):
                with suppress(OSError, ValueError):  # a group that is hidden from us, or has no limit
                    room = int((folder / limit).read_text()) - int((folder / use).read_text())
                    yield room + _file_cache(folder / "memory.stat", prefix)


def _file_cache(statistics: Path, prefix: str) -> int:
    """It counts as used, but the system gives it back when asked."""
    lines = statistics.read_text().splitlines() if statistics.exists() else []
    names = f"{prefix}active_file ", f"{prefix}inactive_file "
    return sum(int(line.split()[1]) for line in lines if line.startswith(names))
