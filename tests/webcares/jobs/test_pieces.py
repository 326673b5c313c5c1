"""Threads stand in for the other workers here; test_workers.py runs real ones."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings

from benchmarks.servers import until
from mining import InputError
from mining.errors import Cancelled
from mining.work import Work
from webcares.jobs import pieces, presence

ran = []


def over_workers(send):
    return Work(spreader=pieces.OverWorkers(send, threading.Semaphore()))


def run_elsewhere(folder, count):
    pieces.run_elsewhere(folder, count, threading.Semaphore())


@pytest.fixture(autouse=True)
def two_workers():
    ran.clear()
    with presence.present("worker"), presence.present("worker"):
        yield
    assert not list(settings.HOME.glob("scratch/*/*.task"))


@pytest.fixture
def helped():
    """A work whose tasks one other thread takes."""

    def send(folder, count):
        for _ in range(count):
            other.submit(run_elsewhere, folder, count)

    with ThreadPoolExecutor(1) as other:
        yield over_workers(send)


def in_company(piece, work):
    """Ends only once two pieces have begun, which takes two workers."""
    ran.append(piece)
    until(lambda: len(ran) > 1, "another worker")
    if piece == "bad":
        raise InputError("bad.log: it is a picture")
    while piece == "endless":
        work.check()
        threading.Event().wait(0.01)
    return piece * 2


def doubled(piece, work):
    return piece * 2


def root_of(piece, work):
    return piece["root"]


def test_each_piece_runs_once_and_results_keep_their_order(helped):
    assert helped.spread(in_company, list(range(9))) == list(range(0, 18, 2))
    assert sorted(ran) == list(range(9))


def alone(piece, work):
    ran.append(f"{piece} begins")
    threading.Event().wait(0.02)
    ran.append(f"{piece} ends")


def test_a_worker_with_one_core_runs_one_piece_at_a_time_and_in_order():
    core = threading.Semaphore()

    def send(folder, count):
        for _ in range(count):
            threads.submit(pieces.run_elsewhere, folder, count, core)

    with ThreadPoolExecutor(3) as threads:
        Work(spreader=pieces.OverWorkers(send, core)).spread(alone, list(range(5)))
    assert ran == [f"{piece} {step}" for piece in range(5) for step in ("begins", "ends")]


def test_a_job_ends_although_all_other_workers_are_busy():
    sent = []
    work = over_workers(lambda *group: sent.append(group))
    assert work.spread(doubled, [1, 2, 3]) == [2, 4, 6]
    ((folder, count),) = sent
    run_elsewhere(folder, count)  # too late, and harmless
    assert (count, (settings.HOME / "scratch" / folder).exists()) == (3, False)


def test_a_worker_finds_the_root_wherever_it_mounts_the_data_folder(settings, tmp_path):
    home, mount = settings.HOME, tmp_path / "mount"
    mount.symlink_to(home)

    def send(folder, count):
        settings.HOME = mount
        run_elsewhere(folder, count)
        settings.HOME = home

    roots = over_workers(send).spread(root_of, [{"root": f"{home}/a"}] * 2)
    assert roots == [f"{mount}/a", f"{home}/a"]


@pytest.mark.parametrize("both", [["good", "bad"], ["bad", "good"]])
def test_a_refusal_reaches_the_job_wherever_it_arose(helped, both):
    with pytest.raises(InputError, match="picture"):
        helped.spread(in_company, both)


def test_cancelling_stops_the_pieces_on_all_workers(helped):
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(helped.spread, in_company, ["endless"] * 5)
        until(lambda: len(ran) == 2, "both workers")
        helped.cancel()
        with pytest.raises(Cancelled):
            job.result()
    assert len(ran) == 2


def test_the_piece_of_a_killed_worker_is_run_again():
    hold = "import filelock, sys\nwith filelock.FileLock(sys.argv[1]): print(flush=True); input()"
    holders = []

    def send(folder, count):
        lock = settings.HOME / "scratch" / folder / "1.lock"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holders.append(subprocess.Popen([sys.executable, "-c", hold, lock], **pipes))
        holders[0].stdout.readline()
        threading.Timer(0.3, holders[0].kill).start()

    assert over_workers(send).spread(doubled, [1, 2, 3]) == [2, 4, 6]
    with holders[0] as killed:
        assert killed.wait() == -9


def test_only_abandoned_scratch_folders_are_discarded():
    abandoned = settings.HOME / "scratch" / "abandoned"
    abandoned.mkdir(parents=True)
    with presence.scratch() as used:
        for folder in (used, abandoned):
            os.utime(folder, (0, 0))
        presence.discard_abandoned_scratch()
        assert (used.exists(), abandoned.exists()) == (True, False)
