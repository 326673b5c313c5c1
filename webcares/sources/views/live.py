"""What an open page asks every second, to learn that lines have come or fail to."""

from django import forms
from django.http import HttpResponse

from webcares.sites.access import Need
from webcares.sources.problems import state_of
from webcares.web.forms import Options
from webcares.web.request import SiteRequest
from webcares.web.routes import page


class Shown(Options):
    state = forms.CharField(required=False, help_text="Of the site, as the page shows it.")


@page(
    "news",
    Need.MEMBER,
    section="Overview",
    title="News",
    template="logs/live.html",
    options=Shown,
    filtered=False,
)
def news(request: SiteRequest, state: str) -> HttpResponse:
    has_changed = state != state_of(request.site)
    return HttpResponse(headers={"HX-Trigger": "news"} if has_changed else {})
