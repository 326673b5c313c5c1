"""Real workers share the pieces of a job."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.installation import installation
from benchmarks.servers import until
from tests.servers import need_servers

PIECES = 12
SPREAD = """
import os, sys
from webcares import boot
boot.setup()
from mining.work import Work
from tests.webcares.jobs import test_workers
from webcares.jobs import celery
work = Work(spreader=celery.over_workers)
common = {"root": sys.argv[1], "job": os.getpid()}
pieces = [common | {"number": number} for number in range(test_workers.PIECES)]
print(*work.spread(test_workers.doubled, pieces))
"""


def doubled(piece, work):
    """The job waits for both workers to join in, and the first of them to go on is killed."""
    root = Path(piece["root"])
    (root / f"ran-{os.getpid()}").touch()
    until(lambda: len(list(root.glob("ran-*"))) == 3, "the other workers", 30)
    with suppress(FileExistsError):
        if os.getpid() != piece["job"]:
            (root / "killed").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.05)
    return 2 * piece["number"]


@pytest.mark.parametrize("queue", ["SQLite", "Redis"])
def test_all_workers_take_pieces_and_a_killed_one_loses_none(queue):
    if queue == "Redis":
        need_servers()
    with installation(team=queue == "Redis") as place:
        place.environment["PYTHONPATH"] = str(Path(__file__).parents[3])
        for name in ("one", "other"):
            place.start(name, "worker", "--jobs", 1)
        until(lambda: place.log.read_text().count("takes up to") == 2, "the workers")
        results = place.python("-c", SPREAD, place.folder / "home")
        assert results.split() == [str(2 * number) for number in range(PIECES)]
        assert {process.poll() for process in place.processes.values()} == {None, -signal.SIGKILL}


SEND_TOGETHER = """
import multiprocessing, sqlite3
from contextlib import closing
from django.conf import settings
from webcares import boot
boot.setup()
from webcares.jobs import celery

def send(ready, queue):
    ready.wait()
    celery.send(celery.run_job.s(0), queue)

forking, store = multiprocessing.get_context("fork"), settings.HOME / "queue.sqlite3"
for _ in range(5):
    store.unlink(missing_ok=True)
    ready, queues = forking.Barrier(6), [None, celery.FOR_PAGES, celery.FOR_PIECES] * 2
    senders = [forking.Process(target=send, args=(ready, queue)) for queue in queues]
    for step in ("start", "join"):
        for sender in senders:
            getattr(sender, step)()
    with closing(sqlite3.connect(store)) as messages:
        print(*messages.execute("SELECT count(*) FROM kombu_message").fetchone())
"""


def test_processes_that_meet_a_new_queue_together_lose_no_message():
    with installation(team=False) as place:
        assert place.python("-c", SEND_TOGETHER).split() == ["6"] * 5
