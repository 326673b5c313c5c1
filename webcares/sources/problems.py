"""What keeps a site's logs from arriving."""

from xxhash import xxh3_64_hexdigest

from webcares.jobs.models import Schedule, State
from webcares.jobs.schedules import schedule_of
from webcares.logs.watching import import_watched
from webcares.sites.models import Site
from webcares.sources.models import PushToken
from webcares.sources.pushing import import_waiting


def source_problems(site: Site) -> list[tuple[str, str]]:
    """The name of each source that fails, and why. Neither holds a secret or a line of a log."""
    found = [(str(source), source.problem) for source in site.log_sources.all()]
    found += [("Push", push_problem(site)), ("The watched folder", folder_problem(site))]
    return [(name, problem) for name, problem in found if problem]


def state_of(site: Site) -> str:
    """Changes with the site's data, and when a source or a file begins or ceases to fail."""
    files = site.watched_files.exclude(problem="").order_by("path").values_list("path", "problem")
    return xxh3_64_hexdigest(repr((site.version, list(files), source_problems(site))).encode())


def push_problem(site: Site) -> str:
    refusal = PushToken.objects.filter(site=site).values_list("problem", flat=True).first()
    return refusal or _failure(schedule_of(site, import_waiting))


def folder_problem(site: Site) -> str:
    return _failure(schedule_of(site, import_watched))


def _failure(schedule: Schedule | None) -> str:
    job = schedule and schedule.last_job
    return job.message if job and job.state == State.FAILED else ""
