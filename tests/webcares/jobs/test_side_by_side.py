from datetime import date

import pytest
from django.db import transaction

from mining.errors import InputError
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.side_by_side import side_by_side


@cached("Counting")
def counts(site, work=None):
    def notes(work):
        if (count := site.notes.count()) == 1:
            raise InputError("One is too few.")
        return count

    return side_by_side(site, [notes, lambda work: site.crawls.count()], work)


def add_note(site):
    site.notes.create(day=date(2026, 3, 1), text="A new menu")
    site.changed("tracking")


def test_a_result_or_refusal_lasts_until_what_a_part_read_has_changed(site):
    assert counts(site) == [0, 0]
    add_note(site)
    with pytest.raises(InputError, match="too few"):
        counts(site)
    add_note(site)
    assert counts(site) == [2, 0]


def test_parts_see_what_an_open_transaction_has_written(site):
    with transaction.atomic():
        add_note(site), add_note(site)
        assert counts(site) == [2, 0]


def test_progress_is_that_of_all_parts(site):
    seen = []
    work = Work(lambda share, message: seen.append((share, message))).part(0, 0.5)
    side_by_side(site, [lambda work: work.report(0.5, "Half"), lambda work: None], work)
    assert {(0.125, "Half"), (0.375, "Half")} & set(seen)
    assert max(seen)[0] == 0.5
