"""The entry point. A subcommand's module is loaded only when it runs, so help is instant."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from mining.errors import InputError, disk_is_full
from webcares.jobs.memory import reuse_freed_memory

# name: (module, summary)
COMMANDS = {
    "demo": ("demo", "Fill a simulated site with data, and serve it."),
    "serve": ("serve", "Run the web server, a worker and the scheduler."),
    "report": ("report", "Write one self-contained HTML report."),
    "import": ("importing", "Import access logs into a site."),
    "follow": ("follow", "Import what is appended to logs or rotated in, until stopped."),
    "parse": ("parse", "Show how logs are read, and store nothing."),
    "sessions": ("sessions", "List a site's sessions."),
    "stats": ("stats", "Count visits by day, page, source, country or goal."),
    "mine": ("mine", "Find frequent sets, sequences, paths or trees."),
    "crawl": ("crawl", "Fetch a site's pages and links."),
    "terms": ("terms", "Show what each page is about."),
    "pairs": ("clusters", "List the pages that lead to one another."),
    "clusters": ("clusters", "Group the pages that are used together."),
    "track": ("track", "Follow patterns from period to period."),
    "findings": ("findings", "List what to change on a site, best first."),
    "errors": ("site_health", "List the URLs that fail, by the visits that met them."),
    "speed": ("site_health", "List response times by page."),
    "crawlers": ("site_health", "List the crawlers, or the pages that one took or missed."),
    "crawler-ranges": ("site_health", "Load the addresses that tell crawlers from impostors."),
    "digest": ("digest", "Write the weekly message to a file."),
    "lectures": ("lectures", "Import courses, and show the interest in lectures."),
    "posts": ("posts", "Import posts, and recommend some from every topic."),
    "password": ("password", "Give an account a new password."),
    "worker": ("serve", "Run jobs. Any number of workers can share the data folder."),
    "scheduler": ("serve", "Start scheduled jobs, and recover those of dead workers."),
    "health": ("serve", "Check the database, the queue, the disk and the workers."),
    "backup": ("backup", "Write all data to one file."),
    "restore": ("backup", "Load a backup, into SQLite or PostgreSQL."),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        members = vars(import_module(f"webcares.cli.{COMMANDS[name][0]}")).values()
        return next(one for one in members if isinstance(one, click.Command) and one.name == name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="webcares")
def webcares() -> None:
    """Turn a web site's logs into things to do. All state is kept in WEBCARES_HOME."""


def main(arguments: list[str] | None = None) -> None:
    shorten_start_and_exit()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as JSON demands, whatever the locale
    try:
        webcares.main(arguments, "webcares", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except InputError as error:
        _fail(str(error), 2)
    except click.Abort:
        _fail("Stopped.", 130)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except Exception as error:
        from django.db import InterfaceError, OperationalError

        if disk_is_full(error):
            _fail("The disk is full. Free some space, and try again.", 2)
        if not isinstance(error, OperationalError | InterfaceError):
            raise
        _fail(f"The database failed: {error}", 2)


def shorten_start_and_exit() -> None:
    """Modules are no garbage, but searching them for it would take a third of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Our matrices are small, and the threads of OpenBLAS would only spin beside those of Polars.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reuse_freed_memory()


def _fail(message: str, status: int) -> None:
    line = "".join(c if c.isprintable() else " " for c in " ".join(message.split()))
    click.echo(f"webcares: {line}", err=True)
    sys.exit(status)
