"""Whether a page and an import cost what their days cost, with a server and a separate worker.

python -m benchmarks.days PART [SIZE] [--keep FOLDER]

hourly    A week's pages and one more import, after SIZE days of hourly imports (365).
week      The same on a site of SIZE times the thesis's size (100).
live      From an appended line to the Overview, on the site of `hourly`.
peer      Beside ClickHouse, on SIZE million lines (10). Needs the dependency group `peers`.
all-days  Findings, Structure, the report and more over all days, on the site of `week`.
large     The same on SIZE million lines, streamed in (200).

Data folders stay in the folder that --keep names, and later runs use them again. Run `make
compile` first. PEER_PYTHON may name another Python that has `chdb`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from shutil import rmtree
from statistics import median
from tempfile import TemporaryDirectory

from selectolax.lexbor import LexborHTMLParser

from benchmarks import filling
from benchmarks.filling import END, command, is_filled, spare_hours
from benchmarks.installation import SITE
from benchmarks.markdown import Row, print_head, print_row
from benchmarks.running import Running, running, seconds_until
from webcares.demo.simulator import URL, Traffic, build_site
from webcares.demo.simulator.hits import write_hits

PAGES, VISITS = 5000, 52_000
LINES_AN_HOUR = 60
OF_A_WEEK = ("overview", "sources", "visits", "journeys", "patterns", "structure", "findings")
PAGES_OF_ALL_DAYS = ("findings", "structure", "report-file", *OF_A_WEEK[:5], "funnels", "changes")
TABLES_OF_ALL_DAYS = [
    ("top-pages", {"segment": "device:phone"}),
    ("stats", {"by": "source"}),
    ("pattern-rules", {}),
]
COMMANDS = [("mine", "--kind", "sequences"), ("findings",), ("stats", "--by", "page")]
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


def hourly_site(keep: Path, days: int) -> Path:
    if not is_filled(folder := keep / f"hourly-{days}"):
        traffic = Traffic.of_lines(build_site(), LINES_AN_HOUR * 24 * days, end=END, days=days)
        with filling.filling(folder) as place:
            filling.import_hourly(place, filling.history(traffic, folder))
    return folder


def streamed_site(folder: Path, traffic: Callable[[], Traffic]) -> Path:
    if not is_filled(folder):
        with filling.filling(folder) as place:
            run = filling.stream_in(place, filling.history(traffic(), folder))
            (folder / "import.json").write_text(json.dumps([run.seconds, run.megabytes]))
    return folder


def thesis_site(keep: Path, size: int) -> Path:
    return streamed_site(
        keep / f"thesis-{size}", lambda: Traffic(build_site(PAGES * size), VISITS * size, end=END)
    )


def days_before(length: int, back: int = 0) -> dict[str, str]:
    last = END - timedelta(back)
    return {"from": str(last - timedelta(length - 1)), "to": str(last)}


def a_week(folder: Path, hours: list[Path]) -> dict[str, float]:
    """The first week and the first import load the code, and the median of the next counts."""
    with running(folder) as site:
        weeks = [
            sum(site.page(name, **days_before(7, back)) for name in OF_A_WEEK)
            for back in (4, 3, 2, 1)
        ]
        found = {"A week's pages, s": median(weeks[1:])}
        found |= {f"Their peak in the {n}, MB": site.megabytes(n) for n in ("server", "worker")}
    with running(folder) as site:
        found["One more import, s"] = median([site.upload(hour) for hour in hours][1:])
        return found | {"Its peak in the worker, MB": site.megabytes("worker")}


def beside_a_new_site(old: Path, label: str) -> Iterator[Row]:
    if not is_filled(new := old.with_name(f"{old.name}-new")):
        with filling.filling(new) as place:
            place.run("import", SITE, old / "latest.log")
    yield "", f"Its latest {filling.NEW_SITE_DAYS} days alone", label, "Ratio"
    young, aged = (a_week(folder, spare_hours(old)) for folder in (new, old))
    for name, value in young.items():
        yield name, f"{value:,.2f}", f"{aged[name]:,.2f}", f"{aged[name] / value:.2f}"


def hourly(keep: Path, days: int = 365) -> Iterator[Row]:
    print("Each hour is an import of its own. All but the last 24 were published by the month.\n")
    return beside_a_new_site(hourly_site(keep, days), f"{days} days of hourly imports")


def week(keep: Path, size: int = 100) -> Iterator[Row]:
    return beside_a_new_site(thesis_site(keep, size), f"{size}×")


def live(keep: Path, days: int = 365) -> Iterator[Row]:
    folder = hourly_site(keep, days)
    yield "From an appended line to the Overview", "Median, s", "Longest, s"
    for way in ("follow", "Watched folder"):
        with running(folder, scheduler=True) as site:
            (log := site.place.folder / "access.log").touch()
            if way == "follow":
                site.place.start(way, way, SITE, log)
            else:
                site.browser.post(f"/s/{SITE}/do/watch-logs", data={"pattern": str(log)})
            times = [_until_shown(site, log, number) for number in range(8)][1:]
            yield way, f"{median(times):.1f}", f"{max(times):.1f}"


def _until_shown(site: Running, log: Path, number: int) -> float:
    """A browser asks for news once a second, which adds up to that much."""

    def totals() -> list[str]:
        page = site.browser.open("overview").text
        return [tile.text() for tile in LexborHTMLParser(page).css(".stat-value")]

    before, visit = totals(), f"198.51.100.{number + 1} - - [{END:%d/%b/%Y}:22:0{number}:00 +0000]"
    assert before
    with log.open("a") as file:
        for target, referrer in (("/", "https://www.google.com/"), ("/site.css", f"{URL}/")):
            file.write(f'{visit} "GET {target} HTTP/1.1" 200 9 "{referrer}" "{BROWSER}"\n')
    return seconds_until(lambda: time.sleep(0.2) or totals() != before)


def peer(keep: Path, millions: int = 10) -> Iterator[Row]:
    if not is_filled(logs := keep / f"peer-{millions}"):
        traffic = Traffic.of_lines(build_site(PAGES), millions * 10**6, end=END, days=380)
        write_hits(filling.history(traffic, logs), logs / "access.log")
        (logs / "filled").touch()
    years = [days_before(365, back) for back in range(1, 9)]
    # Or only the first of the two would wait for the disk.
    subprocess.run(["cat", logs / "access.log"], stdout=subprocess.DEVNULL, check=True)
    with TemporaryDirectory(dir=keep) as scratch:
        script, ranges = (
            Path(__file__).with_name("clickhouse.py"),
            map(":".join, map(dict.values, years)),
        )
        python = os.environ.get("PEER_PYTHON", sys.executable)
        asked = [python, script, logs / "access.log", Path(scratch, "peer"), *ranges]
        theirs = json.loads(subprocess.run(asked, stdout=subprocess.PIPE, check=True).stdout)
        with filling.filling(Path(scratch, "ours")) as place:
            run = command(place, "import", SITE, logs / "access.log")
        yield "", "Web-Cares", "ClickHouse", "Its over ours"
        yield _compared(
            "Import and cut into visits, s", run.seconds, theirs["store"] + theirs["cut"]
        )
        yield _compared("Peak memory, MB", run.megabytes, theirs["megabytes"])
        with running(place.folder) as site:
            for name in ("top-pages", "traffic"):
                ours = [site.table(name, **days) for days in years]
                yield _compared(
                    f"`{name}` over a year, s", median(ours[1:]), median(theirs[name][1:])
                )
            firsts = []
            for hour in spare_hours(logs):
                site.upload(hour)
                firsts.append(site.table("top-pages", **days_before(365)))
            yield "The first answer after an import, s", f"{median(firsts):.3f}", "", ""


def _compared(name: str, ours: float, theirs: float) -> Row:
    return name, f"{ours:,.3f}", f"{theirs:,.3f}", f"{theirs / ours:.2f}"


def over_all_days(folder: Path) -> Iterator[Row]:
    yield "Over all days", "Seconds", "Peak so far, MB: the command, or server and worker"
    seconds, megabytes = json.loads((folder / "import.json").read_text())
    yield "`import -`, beside the simulator", f"{seconds:.1f}", f"{megabytes:,.0f}"
    always = days_before(Traffic.days + 1)
    with running(folder) as site:

        def row(label: str, seconds: float) -> Row:
            return (
                label,
                f"{seconds:.1f}",
                f"{site.megabytes('server'):,} and {site.megabytes('worker'):,}",
            )

        for name in ("findings", "structure", "patterns"):  # loads the code
            site.page(name, **days_before(1))
        for name in PAGES_OF_ALL_DAYS:
            yield row(f"Page `{name}`", site.page(name, **always))
        for name, options in TABLES_OF_ALL_DAYS:
            yield row(f"API `{name}`", site.table(name, **options))
        for process in site.place.processes:
            site.place.kill(process)
        for name, *options in [*COMMANDS, ("report", "-o", str(site.place.folder / "a.html"))]:
            for cache in site.place.folder.glob("home/sites/*/cache"):
                rmtree(cache)
            run = command(site.place, name, *["--site"] * (name == "report"), SITE, *options)
            yield f"Command `{name}`, cold", f"{run.seconds:.1f}", f"{run.megabytes:,.0f}"


def all_days(keep: Path, size: int = 100) -> Iterator[Row]:
    return over_all_days(thesis_site(keep, size))


def large(keep: Path, millions: int = 200) -> Iterator[Row]:
    def traffic() -> Traffic:
        return Traffic.of_lines(build_site(PAGES), millions * 10**6, end=END)

    return over_all_days(streamed_site(keep / f"large-{millions}", traffic))


PARTS: dict[str, Callable[..., Iterator[Row]]] = {
    part.__name__.replace("_", "-"): part for part in (hourly, week, live, peer, all_days, large)
}


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("size", type=int, nargs="?")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory(prefix="webcares-days-") as scratch:
        (keep := Path(options.keep or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        rows = PARTS[options.part](keep, *filter(None, [options.size]))
        print_head(*next(rows))
        for row in rows:
            print_row(*row)


if __name__ == "__main__":
    main()
