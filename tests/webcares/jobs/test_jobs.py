import threading
from datetime import timedelta
from functools import partial

import pytest

from mining import InputError
from webcares.jobs import queue, runner, schedules, upkeep
from webcares.jobs.cache import cached
from webcares.jobs.models import Job
from webcares.jobs.waiting import Pending, impatient, leave_to_a_worker

calls = []


def greet(site, work, word="Hello"):
    calls.append(word)
    return {"message": f"{word}, {site.name}"}


def raising(work):
    raise calls.pop()


def cancel_myself(site, work):
    queue.cancel(site.jobs.get())
    while True:
        work.report(0.5, "Waiting")
        threading.Event().wait(0.01)


@cached("Doubling")
def doubled(site, number, work=None):
    calls.append(number)
    return 2 * number


@cached("Waiting")
def endless(site, number, work=None):
    while True:
        work.check()
        threading.Event().wait(0.01)


@pytest.fixture(autouse=True)
def forget_calls():
    calls.clear()


@pytest.fixture
def no_worker(monkeypatch):
    monkeypatch.setattr(queue, "enqueue", lambda job: None)


def finished(site, call):
    return Job.objects.get(pk=queue.start(site, "Test", call).pk)


def test_a_job_keeps_its_result_and_a_second_message_does_nothing(site):
    job = finished(site, partial(greet, site))
    runner.run(job.pk)
    assert (job.state, job.message, calls) == ("done", "Hello, Example", ["Hello"])


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("a.log: it is a picture"), "a.log: it is a picture"),
        (OSError(28, "No space left on device"), "disk is full"),
        (KeyError("internal detail"), "A fault in Web-Cares"),
    ],
)
def test_a_failure_is_readable(site, error, shown):
    calls.append(error)
    job = finished(site, raising)
    assert job.state == "failed"
    assert shown in job.message
    assert "internal detail" not in job.message


def test_a_running_job_can_be_cancelled(site):
    assert finished(site, partial(cancel_myself, site)).state == "cancelled"


def test_a_cancelled_job_never_starts(site, no_worker):
    job = queue.start(site, "Test", partial(greet, site))
    queue.cancel(job)
    runner.run(job.pk)
    assert (site.jobs.get().state, calls) == ("cancelled", [])


@pytest.mark.parametrize(("attempts", "state"), [(1, "done"), (upkeep.ATTEMPTS, "failed")])
def test_the_job_of_a_dead_worker_runs_again_but_not_for_ever(site, monkeypatch, attempts, state):
    with monkeypatch.context() as patch:
        patch.setattr(queue, "enqueue", lambda job: None)
        queue.start(site, "Test", partial(greet, site))
    site.jobs.update(state="running", attempts=attempts)
    upkeep.recover()
    assert site.jobs.get().state == state


def test_a_schedule_runs_once_in_its_interval(site):
    schedules.repeat(site, "Greeting", greet, timedelta(hours=1), word="Morning")
    schedules.start_due()
    schedules.start_due()
    assert calls == ["Morning"]


released = threading.Event()


@cached("Awaiting")
def awaited(site, work=None):
    released.wait(10)
    return "there"


def test_a_result_is_kept_until_the_site_changes(site):
    assert [doubled(site, 2), doubled(site, number=2), doubled(site, 3)] == [4, 4, 6]
    site.changed()
    assert doubled(site, 2) == 4
    assert calls == [2, 3, 2]


@pytest.mark.django_db(transaction=True)
def test_work_that_ends_soon_after_the_page_needs_no_worker(site, settings, no_worker):
    settings.PAGE_PATIENCE = 0.01
    released.clear()
    with impatient(None, "/page?"), pytest.raises(Pending) as pending:
        awaited(site)
    released.set()
    for _ in range(500):
        if site.jobs.get(pk=pending.value.job.pk).state == "done":
            break
        threading.Event().wait(0.01)
    assert site.jobs.get().state == "done"
    with impatient(None, "/page?"):
        assert awaited(site) == "there"


@cached("Working for long")
def too_slow(site, work=None):
    leave_to_a_worker()
    return "there"


def test_work_that_is_sure_to_be_slow_goes_to_a_worker_at_once(site, settings, no_worker):
    settings.PAGE_PATIENCE = 60
    with impatient(None, "/page?"), pytest.raises(Pending) as pending:
        too_slow(site)
    runner.run(pending.value.job.pk)
    with impatient(None, "/page?"):
        assert too_slow(site) == "there"


def test_a_page_hands_slow_work_to_a_job_and_a_newer_request_cancels_it(site, settings, no_worker):
    settings.PAGE_PATIENCE = 0
    for number in (1, 1, 2):
        with impatient(None, f"/page?number={number}"), pytest.raises(Pending):
            endless(site, number)
    assert [job.state for job in site.jobs.order_by("id")] == ["cancelled", "queued"]
