from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex

from django.db import models
from django.utils import timezone

from mining.logs.messages import unquoted
from mining.sessions.reasons import binned
from mining.sessions.rules import Rules
from webcares.sites.models import Site


def new_batch() -> str:
    return token_hex(12)


class Import(models.Model):
    """Files that were read together. The counts follow later changes of rules and of data."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="imports")
    batch = models.CharField(
        max_length=24, default=new_batch, unique=True, help_text="Marks its lines."
    )
    created = models.DateTimeField(default=timezone.now)
    updated = models.DateTimeField(null=True, help_text="When it last gained lines.")
    scheduled = models.BooleanField(default=False)
    stream = models.TextField(blank=True, default="", help_text="The server or source, if named.")
    names = models.JSONField(default=list)
    format = models.TextField(blank=True, default="", help_text="The one that the user gave.")
    formats = models.JSONField(default=list)
    notes = models.JSONField(default=list, help_text="Files that were skipped, and why.")
    first = models.DateTimeField(null=True)
    last = models.DateTimeField(null=True)
    lines = models.BigIntegerField(default=0)
    rejected = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    robots = models.BigIntegerField(default=0)
    other = models.BigIntegerField(default=0)
    pageviews = models.BigIntegerField(default=0)
    reasons = models.JSONField(default=dict, help_text="The readable lines, by reason.")
    sessions = models.BigIntegerField(default=0, help_text="The site's, just afterwards.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        more = len(self.names) - 1
        return "".join(self.names[:1]) + (f" and {more:,} more" if more > 0 else "")

    def screen_notes(self, rules: Rules) -> None:
        """A quoted line would keep its address, and outlast the retention time."""
        if rules.hash_addresses or rules.retention_days:
            self.notes = list(map(unquoted, self.notes))

    def count(self, reasons: Mapping[str, int]) -> None:
        """Takes the reasons of its stored lines. Those that are not stored were removed."""
        stored = {name: lines for name, lines in reasons.items() if name != "removed"}
        stored["removed"] = self.lines - self.rejected - sum(stored.values())
        self.reasons = {name: lines for name, lines in stored.items() if lines}
        for name, lines in binned(self.reasons).items():
            setattr(self, name, lines)


class Publication(models.Model):
    """The folders that make up a site's data. Each version is a new row."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="publication")
    manifest = models.JSONField()
    derivation = models.PositiveIntegerField(default=0, help_text="0 for format 1.")

    def __str__(self) -> str:
        return f"Data of {self.site}"


class Leftover(models.Model):
    """Folders that a new version no longer names. They stay a while, for those who read them."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="leftovers")
    folders = models.JSONField()
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Former data of {self.site}"


class Erasure(models.Model):
    """A visitor whose lines no import may store."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="erasures")
    mark = models.CharField(max_length=64, help_text="A keyed hash; the address is not kept.")
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.mark


class WatchedFile(models.Model):
    """A followed file as it was last seen. While it stays so, it is not opened again."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="watched_files")
    pattern = models.TextField(default="", help_text="The path, folder or glob that names it.")
    path = models.TextField(default="")
    state = models.CharField(max_length=100, help_text="Its size and time of change.")
    format = models.TextField(default="", help_text="The one that the user gave.")
    problem = models.TextField(default="", help_text="Why it was not read, or not in full.")
    is_unfinished = models.BooleanField(default=False, help_text="Its last line is half written.")

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return Path(self.path).name


class TakenFiles(models.Model):
    """The finished files of a place that have been read. There may be a million."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="taken_files")
    pattern = models.TextField(help_text="The folder, glob or address that names them.")
    marks = models.BinaryField(help_text="Eight bytes for each: the hash of its state.")

    def __str__(self) -> str:
        return self.pattern


class WaitingBatch(models.Model):
    """Pushed lines that were acknowledged, already in the form that privacy allows."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="waiting_batches")
    requests = models.BinaryField()
    rejected = models.BinaryField()
    reading = models.JSONField(help_text="A `Reading`.")
    lines = models.PositiveIntegerField()
    zone = models.CharField(max_length=64, default="", help_text="The site's, when they were read.")

    def __str__(self) -> str:
        return f"{self.lines} lines for {self.site}"


class Bookmark(models.Model):
    """How far a followed log was read, whatever its file is called by now."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="bookmarks")
    beginning = models.CharField(max_length=32, db_index=True, help_text="Its first line's hash.")
    stream = models.TextField(help_text="The path under which the server wrote it.")
    path = models.TextField(help_text="Where it was last read.")
    position = models.JSONField(default=dict, help_text="A `Position`.")
    file = models.JSONField(default=dict, help_text="The `LogFile` that its lines belong to.")
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.path


class KeptColumns(models.Model):
    """Which column of the site's CSV or JSON logs holds what."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="kept_columns")
    format = models.TextField(help_text="As it would be given: columns time=… client=… target=…")

    def __str__(self) -> str:
        return self.format
