"""What can be asked of the miner: one declaration for the pages, the API and `webcares mine`."""

from copy import deepcopy
from typing import Any

from django import forms

from mining.patterns import KINDS, LIMIT, MODES
from webcares.web.forms import (
    Options,
    PagesField,
    groups_field,
    kind_field,
    min_support_field,
    page_field,
    pills,
)

MODE_LABELS = {"all": "Show", "closed": "Show if commoner", "maximal": "Hide"}


def _whole(label: str, help_text: str, most: int) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, required=False, min_value=1, max_value=most
    )


class Mining(Options):
    kind = kind_field(KINDS, "sequences")
    mode = pills(
        MODES,
        "all",
        "Parts of larger patterns",
        "Show parts of larger patterns (all), only those that are commoner than the larger"
        " (closed), or none (maximal).",
    )
    mode.choices = [(name, MODE_LABELS[name]) for name in MODES]
    min_support = min_support_field(
        "The share of visits that must hold a pattern, as 1% or 0.01.",
        {"data-slider": True, "placeholder": "automatic"},
    )
    min_count = _whole("Minimum visits", "The number of visits that must hold a pattern.", 2**40)
    top = _whole("Only the top", "Only so many of the most frequent; needs no minimum.", LIMIT)
    min_length = _whole("Fewest pages", "The fewest pages in a pattern.", 10**6)
    max_length = _whole("Most pages", "The most pages in a pattern.", 10**6)
    holding = PagesField(
        "With the page", 20, help_text="A page that patterns must hold; repeatable."
    )
    begins_with = page_field(label="Beginning with", help_text="The first page of a pattern.")
    ends_with = page_field(label="Ending at", help_text="The last page of a pattern.")
    repeats = forms.BooleanField(
        label="Pages may repeat",
        help_text="Sequences: count a page each time that it is visited, or only the first time.",
        required=False,
        initial=True,
    )
    branching = forms.BooleanField(
        label="Branching only", help_text="Trees: leave out plain chains.", required=False
    )
    groups = groups_field()

    def clean(self) -> None:
        if self.cleaned_data.get("min_support") and self.cleaned_data.get("min_count"):
            raise forms.ValidationError("Give a minimum share or a minimum count, not both.")


def starting_at(form: type[Options], name: str, initial: Any) -> Any:
    field = deepcopy(form.base_fields[name])
    field.initial = initial
    return field


class Browsing(Mining):
    """For pages: defaults that read well, and options of another kind are ignored, not refused."""

    kind = starting_at(Mining, "kind", "paths")
    mode = starting_at(Mining, "mode", "closed")
    min_length = starting_at(Mining, "min_length", 2)
    branching = starting_at(Mining, "branching", True)

    def clean(self) -> None:
        super().clean()
        values = self.cleaned_data
        if values.get("kind") != "trees":
            values["branching"] = False
        if values.get("kind") != "sequences":
            values["repeats"] = True
        if values.get("kind") == "sets":
            values["begins_with"] = values["ends_with"] = ""
