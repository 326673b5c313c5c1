"""Keeping a process's memory close to what it uses.

NumPy's arrays come from the C library. That of GNU gives each thread a heap of its own, and holds
on to what is freed in the middle of one. Other systems lack these functions, and need them less.
"""

import ctypes
import platform
from functools import cache

_M_ARENA_MAX = -8


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """What one thread frees, the next can use. Call it before starting any."""
    if library := _glibc():
        library.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    if library := _glibc():
        library.malloc_trim(0)
