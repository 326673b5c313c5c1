"""How a long call reports its progress, is stopped, and spreads its pieces."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from mining.errors import Cancelled

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Listener = Callable[[float, str], None]
Results = Generator[tuple[int, Any], None, None]
"""Each piece's number and result, in any order."""
Spreader = Callable[[Callable[[Any, "Work"], Any], Sequence[Any], "Work"], Results]


def cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def on_threads(
    function: Callable[[Piece, Work], Result], pieces: Sequence[Piece], work: Work
) -> Iterator[Result]:
    """Run the pieces on this machine's cores; Polars and our kernels release the GIL."""

    def run(piece: Piece) -> Result:
        work.check()
        return context.copy().run(function, piece, work)

    context = copy_context()
    with ThreadPoolExecutor(cores()) as pool:
        try:
            yield from pool.map(run, pieces)
        except KeyboardInterrupt:
            work.cancel()
            raise


def on_this_machine(
    function: Callable[[Any, Work], Any], pieces: Sequence[Any], work: Work
) -> Results:
    """The default spreader."""
    yield from enumerate(on_threads(function, pieces, work))


@dataclass(frozen=True)
class Work:
    """Passed down through a long call. `Work()` reports to nobody and never stops.

    >>> seen = []
    >>> work = Work(listener=lambda share, message: seen.append((share, message)))
    >>> work.part(0.5, 1).report(0.5, "Cutting sessions")
    >>> seen
    [(0.75, 'Cutting sessions')]
    """

    listener: Listener | None = None
    spreader: Spreader = on_this_machine
    stop: bytearray = field(default_factory=lambda: bytearray(1))
    """One byte that kernels poll, as `np.frombuffer(work.stop, np.uint8)`."""
    span: tuple[float, float] = (0.0, 1.0)
    width: int = field(default_factory=cores)
    """How many pieces `map` runs at once."""

    def cancel(self) -> None:
        self.stop[0] = 1

    def check(self) -> None:
        if self.stop[0]:
            raise Cancelled

    def report(self, share: float, message: str = "") -> None:
        """Say how far this part is, from 0 to 1. An empty message keeps the last one."""
        self.check()
        if self.listener:
            self.listener(self._overall(share), message)

    def part(self, start: float, end: float) -> Work:
        """The same work, for a step that takes it from `start` to `end`."""
        return replace(self, span=(self._overall(start), self._overall(end)))

    def map(
        self, function: Callable[[Piece, Work], Result], pieces: Sequence[Piece], message: str = ""
    ) -> list[Result]:
        """`function(piece, work)` for every piece, on this machine's cores, results in order."""
        return _in_order(self._run(on_this_machine, function, pieces, message))

    def spread(
        self, function: Callable[[Any, Work], Any], pieces: Sequence[Any], message: str = ""
    ) -> list[Any]:
        """Like `map`, for pieces that may run on other workers, and more than once.

        `function` stands at the top of a module, and pieces and results are JSON values. The key
        `root` of a piece names a folder in the data folder, which a worker may mount elsewhere.

        >>> Work().spread(lambda piece, work: (piece["day"], piece["day"] + 1), [{"day": 1}])
        [[1, 2]]
        """
        return _through_json(_in_order(self.spreading(function, pieces, message)))

    def spreading(
        self, function: Callable[[Any, Work], Any], pieces: Sequence[Any], message: str = ""
    ) -> Results:
        """As `spread`, for a caller that goes on while later pieces run. It must close this."""
        return self._run(self.spreader, function, _through_json(pieces), message)

    def _run(
        self,
        spreader: Spreader,
        function: Callable[[Piece, Work], Result],
        pieces: Sequence[Piece],
        message: str,
    ) -> Results:
        self.report(0, message)
        # A lone piece can report for the whole; several would make the bar jump about.
        if len(pieces) == 1:
            yield 0, function(pieces[0], self)
            return
        with closing(spreader(function, pieces, Work(stop=self.stop))) as arriving:
            for done, result in enumerate(arriving, 1):
                self.report(done / len(pieces))
                yield result

    def _overall(self, share: float) -> float:
        start, end = self.span
        return start + (end - start) * min(max(share, 0.0), 1.0)


def _in_order(results: Results) -> list[Any]:
    by_number = dict(results)
    return [by_number[number] for number in range(len(by_number))]


def _through_json(values: Sequence[Any]) -> list[Any]:
    """So that what works on one machine works on several."""
    return json.loads(json.dumps(list(values)))
