"""The decorators that compile kernels with Numba and keep the machine code on disk."""

import inspect
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_TRIED_WITH = "0.68."


class _QuickCache(FunctionCache):
    """Loads machine code without importing the compiler and SciPy, which takes a third of a second.

    It leans on Numba's internals, so any other version than `_TRIED_WITH` keeps its own cache.
    No kernel may hash text, as the symbols for that come with the compiler.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
        return None


def kernel(function: Callable[..., Any], nogil: bool = True, **options: Any) -> Any:
    """Compile on first use, and run without the GIL.

    Numba caches beside the source, or in the user's cache folder when the install is read-only.
    """
    try:
        compiled = njit(cache=True, nogil=nogil, **options)(function)
    except RuntimeError:  # No folder can be written, so each process compiles for itself.
        return njit(nogil=nogil, **options)(function)
    if numba.__version__.startswith(_TRIED_WITH):
        compiled._cache = _QuickCache(function)
    return compiled


def bare_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel that allocates nothing, so that threads share arrays without counting references."""
    # Numba notices changes in a kernel's own file only, but steps come from other files too.
    # So the name under which it is cached depends on all of them.
    version = f"{numba.__version__} {sys.version_info[:2]}".encode()
    sources = b"".join(map(Path.read_bytes, _sources_of(function)))
    function.__qualname__ += f"_{zlib.crc32(version + sources):x}"
    return kernel(function, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)


def step(function: Callable[..., Any]) -> Any:
    """A part of a bare kernel in the same package, cached within it. Python cannot call it."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", forceinline=True, **options)(function)


def is_compiled(bare: Any) -> bool:
    """Whether a bare kernel is loaded, or on disk."""
    folder, name = bare.stats.cache_path, bare.py_func.__qualname__
    return bool(bare.signatures or (folder and any(Path(folder).glob(f"*.{name}-*.nbc"))))


def _sources_of(function: Callable[..., Any]) -> list[Path]:
    """This file, the function's own, and those beside it from which its module imports."""
    own = Path(function.__code__.co_filename)
    imported = (inspect.getmodule(value) for value in function.__globals__.values())
    files = {Path(getattr(module, "__file__", None) or "") for module in imported}
    return [Path(__file__), *sorted({own} | {file for file in files if file.parent == own.parent})]
