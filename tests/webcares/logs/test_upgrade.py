"""Format 1 kept lines by import, and format 2 keeps them by day."""

import json
import shutil
import subprocess
import sys
import time

import polars as pl
import pytest

from mining.store.packs import Pack
from tests.browser import environment, run
from tests.stored_home import FOLDER

FIELDS = ("peer", "method", "target", "referrer", "agent")


def stored_lines(home):
    """Of either format."""
    tables = []
    for folder in home.glob("sites/*/logs/lines-*"):
        facts = json.loads((folder / "facts.json").read_text())
        rows, words = (pl.read_parquet(folder / f"{name}.parquet") for name in ("rows", "words"))
        rows = Pack(folder).scan("rows").collect() if "constants" in facts else rows
        start = 0
        for name, extent in facts["words"].items():
            rows = rows.with_columns(words["word"].gather(rows[name] + start).alias(name))
            start += extent if isinstance(extent, int) else extent[1]
        tables.append(rows.select("time", "fingerprint", "status", "bytes", *FIELDS))
    return pl.concat(tables).sort(pl.all())


@pytest.fixture
def old_home(tmp_path):
    shutil.unpack_archive(FOLDER / "0.1.0.tar.xz", tmp_path / "old")
    return tmp_path / "old"


def test_an_upgrade_that_is_killed_midway_goes_on_and_keeps_every_line(old_home):
    before, folders = stored_lines(old_home), set(old_home.glob("sites/*/logs/lines-*"))
    command = [sys.executable, "-m", "webcares", "sessions", "stored"]
    with subprocess.Popen(command, env=environment(old_home), stdout=subprocess.DEVNULL) as first:
        while set(old_home.glob("sites/*/logs/lines-*")) == folders and first.poll() is None:
            time.sleep(0.005)
        first.kill()
    assert (old_home / "format").read_text() == "2"

    again = run(old_home, "sessions", "stored", "--json")
    assert "Upgrading the data of Stored" in again.stderr
    assert len(again.stdout.splitlines()) > 100
    assert stored_lines(old_home).equals(before)
    assert not folders & set(old_home.glob("sites/*/logs/*"))


def test_a_backup_of_format_1_is_restored_whole(old_home, tmp_path):
    done = run(tmp_path / "new", "restore", FOLDER / "0.1.0-backup.zip")
    assert done.returncode == 0, done.stderr
    assert stored_lines(tmp_path / "new").equals(stored_lines(old_home))
    assert run(tmp_path / "new", "sessions", "stored", "--segment", "phones", "--json").stdout
