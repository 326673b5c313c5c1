"""`webcares import`."""

from typing import TYPE_CHECKING

import click
import polars as pl

from webcares import boot
from webcares.cli.options import site_to_write
from webcares.cli.output import emit, json_option, progress, say

if TYPE_CHECKING:
    from webcares.logs.models import Import
    from webcares.sites.models import Site

COUNTS = ("lines", "rejected", "duplicates", "robots", "other", "pageviews", "sessions")
REJECTED_SHOWN = 5


@click.command("import")
@click.argument("name", metavar="SITE")
@click.argument("files", nargs=-1, required=True)
@click.option("--format", help="A format's name, or the server's LogFormat or log_format.")
@click.option("--url", default="", help="The site's address. Without one, its hosts are inferred.")
@click.option("--timezone", default="", help="The site's time zone, such as Europe/Berlin.")
@click.option("--server", default="", help="A name for the server that wrote these files.")
@click.option("--host-key", default="", help="An SFTP server's, as SHA256:…")
@click.option("--own-identity", is_flag=True, help="Use this machine's role in the bucket's cloud.")
@json_option
def import_files(
    name: str,
    files: tuple[str, ...],
    format: str | None,
    url: str,
    timezone: str,
    server: str,
    host_key: str,
    own_identity: bool,
    as_json: bool,
) -> None:
    """Import access logs into SITE. FILES may be compressed, archives, folders, or - for stdin.

    They may also be at s3://, gs://, az://, sftp:// or https:// addresses. Lines that were
    imported before count once, so files may overlap.
    """
    boot.setup()
    from webcares.cli.remote_logs import fetched
    from webcares.logs.importing import import_logs
    from webcares.sites.models import Site
    from webcares.sites.registry import delete_site, site_address, zone_name

    given = {"url": site_address(url), "timezone": timezone and zone_name(timezone)}
    new = not Site.objects.filter(slug__iexact=name).exists()
    site = site_to_write(name, url, timezone)
    row = Site.objects.filter(pk=site.pk)
    with site.lock():
        former = {"url": site.url, "timezone": site.timezone}
        row.update(**{field: value for field, value in given.items() if value})
        try:
            with (
                progress("Importing") as work,
                fetched(files, host_key, own_identity, work.part(0, 0)) as paths,
            ):
                record = import_logs(site, paths, format, work, stream=server)
        except BaseException:
            row.update(**former)
            if new and not site.imports.exists():
                delete_site(site)
            raise
    emit(pl.DataFrame({count: [getattr(record, count)] for count in COUNTS}), as_json)
    for remark in remarks(site, record):
        say(remark)


def remarks(site: "Site", record: "Import") -> list[str]:
    from webcares.logs import stored

    dataset = stored.dataset(site)
    said = list(record.notes)
    if record.rejected:
        shown = dataset.rejected(record.batch).head(REJECTED_SHOWN).collect()
        said += [f"{file}:{line}: {reason}" for file, line, reason, _ in shown.iter_rows()]
        if record.rejected > len(shown):
            said.append("`webcares parse` and the import's page list all rejected lines.")
    hosts = ", ".join(dataset.hosts.names)
    if dataset.hosts.inferred and hosts:
        said.append(f"The site seems to be {hosts}. If it is not, give its address with --url.")
    if foreign := record.reasons.get("foreign"):
        said.append(f"{foreign:,} lines were for other hosts than {hosts}, and do not count.")
    if removed := record.reasons.get("removed"):
        said.append(f"{removed:,} lines were past the retention time or of erased visitors.")
    if warning := dataset.proxy_warning():
        said.append(warning)
    return said
