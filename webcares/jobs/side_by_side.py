"""Independent parts of one slow reading, on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from django.db import connection

from mining.work import Work, on_threads
from webcares.jobs import reads
from webcares.sites.models import Site

Result = TypeVar("Result")


def side_by_side(site: Site, parts: Sequence[Callable[[Work], Result]], work: Work) -> list[Result]:
    """Each part's result, in order. What the parts read counts as read by the caller.

    Parts are begun in order, so the slowest should come first. Where two want the same cached
    result, one waits for the other.
    """
    shares = [0.0] * len(parts)

    def run(number: int) -> Result:
        def report(share: float, message: str = "") -> None:
            shares[number] = share
            work.report(sum(shares) / len(shares), message)

        result = parts[number](replace(work, listener=work.listener and report, span=(0, 1)))
        report(1)
        return result

    def run_in_thread(number: int, _: Work) -> Result:
        try:
            with reads.watching(site) as noted:
                result = run(number)
        finally:
            connection.close()
            reads.inherit(noted)  # also of a refusal, which is kept like a result
        return result

    if connection.in_atomic_block:  # Other threads could not see what it has written.
        return [run(number) for number in range(len(parts))]
    return list(on_threads(run_in_thread, range(len(parts)), work))
