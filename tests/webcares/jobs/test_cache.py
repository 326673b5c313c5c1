import threading
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pytest
from cachetools import LRUCache, TTLCache
from django.utils import timezone

from benchmarks.servers import until
from mining.errors import Cancelled
from mining.sessions.rules import Rules
from mining.work import Work
from tests.sample_logs import START, WORKED, import_text, log_of
from webcares.jobs import queue, reads, results, runner, upkeep
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.logs.privacy import erase_visitor
from webcares.logs.rules import change_rules
from webcares.sites.models import Site
from webcares.visits.selection import Selection

calls = []
DAY = date(2026, 3, 1)


@pytest.fixture(autouse=True)
def forget_calls():
    calls.clear()


def as_another_process():
    results._memory.clear()


@cached("Counting notes")
def notes(site):
    calls.append("notes")
    return site.notes.count()


@cached("Counting crawls")
def crawls(site):
    calls.append("crawls")
    return site.crawls.count()


@cached("Adding")
def both(site, work=None):
    calls.append("both")
    return notes(site) + crawls(site)


def add_note(site):
    site.notes.create(day=DAY, text="A new menu")
    site.changed("tracking")


@pytest.mark.parametrize("between", [as_another_process, lambda: None])
def test_a_change_outdates_only_the_results_that_read_it(site, between):
    assert (notes(site), crawls(site), both(site)) == (0, 0, 0)
    calls.clear()
    add_note(site)
    between()
    assert (both(site), notes(site), crawls(site)) == (1, 1, 0)
    assert calls == ["both", "notes"]


@cached("Reading posts", by_rules=False)
def posts(site):
    calls.append("posts")
    reads.note(site, reads.of_app, "reblog")


def test_new_rules_spare_what_does_not_use_them(site):
    notes(site), posts(site)
    site.rules = {"gap_minutes": 5}
    site.changed("logs")
    notes(site), posts(site)
    assert calls == ["notes", "posts", "notes"]


@dataclass(frozen=True)
class Question:
    site: Site

    @cached_property
    def notes(self):
        return notes(self.site)


@cached("Answering")
def answer(question):
    return question.notes + crawls(question.site)


@cached("Answering on threads")
def on_threads(site):
    return sum(Work().map(lambda _, work: notes(site), [1, 2])) + crawls(site)


def test_reads_are_seen_through_cached_properties_and_threads(site):
    question = Question(site)
    assert (question.notes, answer(question), on_threads(site)) == (0, 0, 0)
    add_note(site)
    assert (answer(Question(site)), on_threads(site)) == (1, 2)


@cached("Reading a file")
def unseen(site):
    calls.append("unseen")


def test_a_result_that_reads_nothing_known_is_outdated_by_any_change(site):
    unseen(site), unseen(site), add_note(site), unseen(site)
    assert calls == ["unseen", "unseen"]


@cached("Reading while a visitor is erased")
def overtaken(site):
    Site.objects.get(pk=site.pk).changed()
    site.cache_folder.joinpath(str(site.generation)).mkdir(parents=True)
    return "192.0.2.7"


def test_dropping_all_results_reaches_files_memory_and_those_being_made(site):
    notes(site), overtaken(site)
    assert not [path for path in site.cache_folder.rglob("*") if path.is_file()]
    site.refresh_from_db()
    notes(site)
    assert [
        kept.result for path, kept in results._memory.items() if site.folder in path.parents
    ] == [0]


@cached(None, on_disk=False)
def megabyte(site, number):
    calls.append(number)
    return {"array": np.zeros(2**20, np.uint8)}


@cached("Writing")
def megabyte_file(site, number):
    calls.append(number)
    return bytes(2**20)


def test_all_results_share_one_budget_of_memory(site, monkeypatch):
    monkeypatch.setattr(results, "_memory", LRUCache(3.5 * 2**20, lambda kept: kept.size))
    megabyte(site, 1), megabyte(site, 2), megabyte_file(site, 3), megabyte(site, 1)
    megabyte_file(site, 4), megabyte(site, 1), megabyte(site, 2)
    assert calls == [1, 2, 3, 4, 2]


def test_a_result_that_is_too_large_for_the_budget_is_held_only_while_in_use(site, monkeypatch):
    now = [0]
    monkeypatch.setattr(results, "_memory", LRUCache(2**19, lambda kept: kept.size))
    monkeypatch.setattr(results, "_lent", TTLCache(3, 60, lambda: now[0]))
    for now[0] in (0, 50, 100, 161):
        megabyte(site, 1), megabyte(site, 2)
        assert calls == [1, 2] * (1 + (now[0] == 161))
    assert results._memory.currsize == 0


@cached(None, on_disk=False)
def small(site, number):
    calls.append(number)
    return bytes(2**18)


def test_large_results_in_use_leave_less_room_for_others(site, monkeypatch):
    monkeypatch.setattr(results, "_memory", LRUCache(2.5 * 2**20, lambda kept: kept.size))
    monkeypatch.setattr(results, "_lent", TTLCache(3, 60))
    for _ in range(2):
        megabyte(site, 1), megabyte(site, 2), megabyte(site, 3)
        small(site, 4), small(site, 5), small(site, 6), small(site, 6)
    assert calls == [1, 2, 3, 4, 5, 6, 4, 5, 6]


@cached("Adding")
def given_up(site, work):
    first = notes(site)
    work.cancel()
    return first + crawls(site)


def test_cancelled_work_begins_no_further_result(site):
    with pytest.raises(Cancelled):
        given_up(site)
    assert (notes(site), calls) == (0, ["notes"])
    assert crawls(site) == 0


def test_the_files_that_were_read_longest_ago_go_first(site, settings):
    settings.CACHE_DISK_BYTES = 2.5 * 2**20
    for number in (1, 2, 3, 1, "trim", 1, 3, 2):
        as_another_process()
        threading.Event().wait(0.02)
        upkeep.tidy() if number == "trim" else megabyte_file(site, number)
    assert calls == [1, 2, 3, 2]


@cached("Counting visits")
def visits(selection):
    calls.append(selection.first)
    return len(selection.sessions())


def test_an_import_outdates_only_the_results_of_its_days(site, tmp_path):
    later = START + timedelta(days=90)
    early, whole = Selection(site, START.date(), START.date()), Selection(site)
    import_text(site, tmp_path, log_of(WORKED) + log_of(WORKED, later))
    assert (visits(early), visits(whole)) == (4, 8)
    import_text(site, tmp_path, log_of(WORKED, later + timedelta(days=1)))
    assert (visits(early), visits(whole)) == (4, 12)
    assert calls == [early.first, None, None]


@pytest.mark.parametrize("deletion", ["erasure", "retention"])
def test_no_result_outlives_a_deletion(site, tmp_path, deletion):
    import_text(site, tmp_path, log_of(WORKED))
    assert visits(Selection(site)) == 4
    if deletion == "erasure":
        erase_visitor(site, "198.18.0.1")
    else:
        change_rules(site, Rules(retention_days=1))
    assert not site.cache_folder.exists()
    assert visits(Selection(site)) == (3 if deletion == "erasure" else 0)


@pytest.fixture
def imported(site, tmp_path):
    import_text(site, tmp_path, log_of(WORKED[:2]))
    return lambda: import_text(site, tmp_path, log_of(WORKED))


def test_a_worker_renews_the_pages_after_an_import_but_once_a_minute(site, owner, imported):
    owner.get("/s/example/patterns")
    imported()
    upkeep.renew()
    first, made = site.jobs.get(), {*site.cache_folder.rglob("*")}
    assert first.state == "done"
    as_another_process()
    before = timezone.now()
    for page in ("overview", "findings", "patterns"):
        assert owner.get(f"/s/example/{page}").status_code == 200
    assert {*site.cache_folder.rglob("*")} == made
    on_disk = [kept for path, kept in results._memory.items() if path.exists()]
    assert on_disk
    assert all(kept.made < before for kept in on_disk)

    site.changed("logs")
    upkeep.renew()
    assert site.jobs.get() == first
    site.jobs.update(created=timezone.now() - timedelta(seconds=61))
    upkeep.renew()
    assert site.jobs.get() != first
    assert owner.get("/s/example/tables/jobs?export=json").json() == []


def test_meanwhile_a_page_shows_the_result_before_with_its_date(
    site, owner, imported, settings, monkeypatch
):
    from webcares.patterns import site_patterns

    page = "/s/example/patterns?min_count=2"
    former = owner.get(page).text
    imported()
    assert len(stored.sessions(site)) == 4
    released, mine = threading.Event(), site_patterns.find_patterns
    monkeypatch.setattr(
        site_patterns, "find_patterns", lambda *a, **k: released.wait(20) and mine(*a, **k)
    )
    monkeypatch.setattr(queue, "enqueue", lambda job: None)
    settings.PAGE_PATIENCE = 0.3
    meanwhile = owner.get(page)
    assert (meanwhile.status_code, "New lines have come in" in meanwhile.text) == (200, True)
    assert "New lines have come in" not in former
    assert owner.get("/s/example/tables/patterns?min_count=2&export=json").status_code == 202
    released.set()
    for job in site.jobs.all():
        runner.run(job.pk)
    until(lambda: all(job.finished for job in site.jobs.all()), "the jobs")
    progress = f"/s/example/job-progress?id={job.pk}&version="
    assert owner.get(f"{progress}{site.version}").headers["HX-Refresh"]
    assert owner.get(f"{progress}0").status_code == 286
    assert "New lines have come in" not in owner.get(page).text
