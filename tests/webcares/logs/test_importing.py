import json
from datetime import date, timedelta

import polars as pl
import pytest
from django.utils import timezone

from mining import Cancelled, InputError
from mining.store import packs
from mining.store.days import date_of
from mining.store.writing import LogFile
from mining.work import Work
from tests.sample_logs import START
from tests.visits import browse, crowd, hit, listed, written
from webcares.cli.main import main
from webcares.jobs.schedules import schedule_of
from webcares.logs import publishing, stored
from webcares.logs.importing import import_logs, rejected_lines, undo
from webcares.sites.models import Site


def folders(site):
    return {path.name for path in stored.root_of(site).glob("*")}


def test_an_import_says_where_every_line_went(site, tmp_path):
    lines = [*browse(0, ["/", "/fees"]), hit(5, "/", agent="Googlebot/2.1"), "rubbish\n"]
    record = import_logs(site, [written(tmp_path, lines)])
    assert (record.lines, record.rejected, record.sessions) == (6, 1, 1)
    assert record.reasons == {"pageview": 2, "asset": 2, "agent": 1}
    assert rejected_lines(record).select("line", "text").rows() == [(6, "rubbish")]
    assert site.version == 1
    assert stored.dataset(site).reasons()["agent"] == 1


def test_a_site_without_logs_is_empty(site):
    assert len(stored.sessions(site).for_mining()) == 0
    assert stored.requests(site).collect().is_empty()
    assert stored.dataset(site).reasons() == {}
    assert (stored.gaps(site), stored.proxy_warning(site)) == ([], None)


def test_undo_keeps_the_lines_that_another_import_held(site, tmp_path):
    pages = ["/a", "/b", "/c", "/d", "/e"]
    lines = browse(0, pages, assets=False)
    first = import_logs(site, [written(tmp_path, lines[:4])])
    second = import_logs(site, [written(tmp_path, lines[1:])])
    assert (second.duplicates, list(stored.sessions(site))) == (3, [pages])
    undo(first)
    second.refresh_from_db()
    assert (second.duplicates, list(stored.sessions(site))) == (0, [pages[1:]])
    undo(second)
    assert len(stored.sessions(site)) == site.imports.count() == 0


def test_a_failed_or_cancelled_import_leaves_nothing(site, tmp_path):
    good = written(tmp_path, crowd())
    import_logs(site, [good])
    before = folders(site)
    with pytest.raises(InputError, match=r"missing\.log"):
        import_logs(site, [good, tmp_path / "missing.log"])
    work = Work(lambda share, message: share > 0.8 and work.cancel())
    with pytest.raises(Cancelled):
        import_logs(site, [good], work=work)
    assert (folders(site), site.imports.count(), site.version) == (before, 1, 1)


def test_readers_keep_the_old_version_until_its_grace_is_over(site, tmp_path, monkeypatch):
    record = import_logs(site, [written(tmp_path, [hit(0, "/a")])])
    old = stored.dataset(site)
    (stored.root_of(site) / "draft-of-a-killed-import").mkdir()
    undo(record)
    assert list(old.sessions()) == [["/a"]]
    assert folders(site) == old.folder_names
    site.leftovers.update(until=timezone.now())
    assert schedule_of(site, publishing.tidy_when_due)
    publishing.tidy_when_due(site)
    assert (folders(site), site.schedules.count()) == (set(), 0)


def test_a_new_day_leaves_the_rest_untouched(site, tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "PACK_LINES", 20)
    days = [browse(day * 86_400, ["/", "/fees"]) for day in range(41)]
    for start in range(0, 41, 5):
        import_logs(site, [written(tmp_path, [line for day in days[start:][:5] for line in day])])
    before = stored.dataset(site)
    import_logs(site, [written(tmp_path, browse(41 * 86_400, ["/"]))])
    after = stored.dataset(site)
    assert len(after.packs) > 2
    assert len(after.folder_names - before.folder_names) == 3
    assert len(after.sessions()) == 42


def test_hourly_imports_are_packed_by_the_month(site, tmp_path):
    for hour in range(0, 34 * 24, 41):
        import_logs(site, [written(tmp_path, browse(hour * 3600, ["/", "/fees"]))])
    days = [(date_of(one.first_day), date_of(one.last_day)) for one in stored.dataset(site).packs]
    assert [f"{first:%m-%d} {last:%m-%d}" for first, last in days] == [
        "03-02 03-31",
        "04-02 04-02",
        "04-03 04-03",
    ]
    assert {record.pageviews for record in site.imports.all()} == {2}


def test_a_corrected_zone_moves_the_days_and_doubles_no_line(site, tmp_path):
    late = [hit(14 * 3600 + 1800, "/zoned"), hit(0, "/local").replace(" +0000]", "]")]
    log = written(tmp_path, late)
    import_logs(site, [log])
    Site.objects.update(timezone="Europe/Berlin")
    assert import_logs(site, [log]).duplicates == 2
    assert [row[1:] for row in listed(stored.sessions(site))] == [
        (-3600, ["/local"]),
        (14 * 3600 + 1800, ["/zoned"]),
    ]
    assert list(stored.sessions(site, date(2026, 3, 3))) == [["/zoned"]]
    extent = START - timedelta(hours=1), START + timedelta(hours=14.5)
    assert list(site.imports.values_list("first", "last")) == [extent, extent]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Honolulu"])
def test_lines_of_format_1_follow_a_corrected_zone_when_imported_again(
    site, tmp_path, monkeypatch, zone
):
    log = written(tmp_path, [hit(n * 20_000, f"/{n}").replace(" +0000]", "]") for n in range(9)])
    with monkeypatch.context() as format_1:  # which did not note whether a time names its zone
        lines, unknown = LogFile.lines, pl.lit(None, pl.Boolean)
        format_1.setattr(
            LogFile, "lines", lambda a, rows, *b: lines(a, rows.with_columns(zoned=unknown), *b)
        )
        import_logs(site, [log])
    Site.objects.update(timezone=zone)
    assert import_logs(site, [log]).duplicates == 9
    offset = site.zone.utcoffset(START.replace(tzinfo=None)).total_seconds()
    assert [row[1] for row in listed(stored.sessions(site))] == [
        n * 20_000 - offset for n in range(9)
    ]


def test_the_command_shows_the_counts_and_the_inferred_host(transactional_db, tmp_path, capsys):
    main(["import", "new", str(written(tmp_path, crowd())), "--json"])
    out, err = capsys.readouterr()
    counts = {"lines": 72, "other": 36, "pageviews": 36, "sessions": 12}
    assert json.loads(out) == counts | {"rejected": 0, "duplicates": 0, "robots": 0}
    assert "example.org" in err


@pytest.mark.parametrize("lines", [[], [hit(0, "/").replace("GET / HTTP/1.1", "-")]])
def test_the_command_stores_nothing_of_bad_input(transactional_db, tmp_path, capsys, lines):
    with pytest.raises(SystemExit, match="2"):
        main(["import", "new", str(written(tmp_path, lines))])
    assert "access.log" in capsys.readouterr().err
    assert not Site.objects.exists()
