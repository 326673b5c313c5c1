"""What becomes of freed memory. Polars has an allocator of its own; NumPy uses the C library's."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def reuse_freed_memory() -> None:
    """Fetching it from the system again is slow. Call this before Polars is imported."""
    keeping = "dirty_decay_ms:10000,narenas:1,oversize_threshold:0"
    os.environ.setdefault("_RJEM_MALLOC_CONF", keeping)
    _call_glibc("mallopt", _M_ARENA_MAX, 1)  # or each thread would keep a store of its own
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 32 * 2**20)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 128 * 2**20)


def give_back() -> None:
    """After long work. By itself, glibc holds on to all that lies between blocks in use."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
