"""The shared components, as tags and filters that every template has."""

from collections.abc import Callable
from typing import Any, Literal

from django import forms
from django.template import Context, Library
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from mining.errors import InputError
from webcares.jobs.waiting import Pending
from webcares.portal import menu
from webcares.portal.tables import table_context
from webcares.sites.access import Need, sites_of
from webcares.sources.problems import source_problems, state_of
from webcares.visits.views.filter_bar import context_of
from webcares.web import charts, columns, names
from webcares.web.forms import Options
from webcares.web.request import FILTER_PARAMETERS, is_standalone, opening_url, url_for
from webcares.web.routes import ACTIONS, TABLES

register = Library()


def _or_dash(show: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "–" if value in (None, "") or value != value else show(value)


for _name in ("number", "percent", "duration", "moment", "day", "period_name"):
    register.filter(_name, _or_dash(getattr(columns, _name)))


@register.filter
def may(request: Any, need: str) -> bool:
    """`{% if request|may:"own" %}`"""
    return Need[need.upper()] in getattr(request, "granted", ())


@register.simple_tag(takes_context=True)
def go(context: Context, route: str, /, **parameters: Any) -> str:
    return url_for(context["request"], route, **parameters)


@register.simple_tag(takes_context=True, name="open")
def open_page(context: Context, route: str, /, **parameters: Any) -> str:
    return opening_url(context["request"], route, **parameters)


@register.simple_tag(takes_context=True)
def page_name(context: Context, page: str) -> SafeString:
    return names.page_name(context["request"], page)


@register.simple_tag(takes_context=True)
def diagram(context: Context, kind: str, pages: Any, depths: Any = None, **marks: Any) -> str:
    return names.diagram(context["request"], kind, pages, depths, **marks)


@register.simple_tag
def chart(figure: dict[str, Any], label: str, height: int = 300) -> SafeString:
    return format_html(
        '<div class="chart" role="img" aria-label="{}" style="height:{}px" data-figure="{}"></div>',
        label,
        height,
        charts.figure_json(figure),
    )


@register.simple_tag(takes_context=True)
def table(context: Context, name: str, /, **options: Any) -> str:
    """Its options come from the page's URL, unless given here; `rows` is the page size."""
    request = context["request"]
    if TABLES[name].need not in request.granted:
        return ""
    try:
        shown = table_context(request, TABLES[name], dict(request.GET.lists()) | options)
    except Pending as pending:
        return render_to_string("jobs/progress.html", {"job": pending.job}, request)
    except InputError as error:
        return render_to_string("components/problem.html", {"problem": error})
    return render_to_string("components/table.html", shown, request)


@register.simple_tag(takes_context=True)
def action(
    context: Context,
    name: str,
    /,
    label: str = "",
    style: str = "",
    confirm: str = "",
    initial: dict[str, Any] | None = None,
    form: Options | None = None,
    **fixed: Any,
) -> str:
    """A form for an action, or just a button if `fixed` gives all its values."""
    request = context["request"]
    if is_standalone(request) or ACTIONS[name].need not in request.granted:
        return ""
    request.forms_shown = getattr(request, "forms_shown", 0) + 1
    form = form or ACTIONS[name].options(initial=(initial or {}) | fixed)
    form.auto_id = f"form{request.forms_shown}-%s"
    for field in (form.fields[one] for one in fixed):
        many = getattr(field, "multiple", False)
        field.widget = forms.MultipleHiddenInput() if many else forms.HiddenInput()
    shown = {
        "form": form,
        "hidden": _hidden_inputs(form),
        "url": url_for(request, f"action:{name}"),
        "label": label or ACTIONS[name].title,
        "style": style or ("primary" if form.visible_fields() else "quiet"),
        "confirm": confirm,
    }
    return render_to_string("components/action.html", shown, request)


def _hidden_inputs(form: Options) -> SafeString:
    """Without Django's widget templates, which are slow for a button in each of many rows."""
    pairs = []
    for one in form.hidden_fields():
        shown = one.field.widget.format_value(one.value())
        values = shown if isinstance(shown, list | tuple) else [shown or ""]
        pairs += [(one.html_name, value) for value in values]
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', pairs)


@register.inclusion_tag("components/controls.html", takes_context=True)
def controls(context: Context, form: Options | Literal[""], more: str = "") -> dict[str, Any]:
    """A page's options, applied as they change. The fields named in `more` are folded away."""
    request = context["request"]
    if form == "":  # the page failed before it had made one
        return {}
    fields = form.visible_fields()
    folded = [field for field in fields if field.name in more.split()]
    return {
        "form": form,
        "path": request.path,
        "shown": [field for field in fields if field not in folded],
        "folded": folded,
        "unfolded": any(field.data and field._has_changed() for field in folded),  # type: ignore[attr-defined]
        "kept": [(name, request.GET[name]) for name in FILTER_PARAMETERS if request.GET.get(name)],
    }


@register.inclusion_tag("components/field.html")
def field(bound: forms.BoundField) -> dict[str, Any]:
    widget = bound.field.widget
    kind = "pills" if isinstance(widget, forms.RadioSelect) else getattr(widget, "input_type", "")
    css = {"checkbox": "form-check-input", "select": "form-select", "range": "form-range"}
    attributes = {} if kind == "pills" else {"class": css.get(kind, "form-control")}
    return {"field": bound, "kind": kind, "widget": bound.as_widget(attrs=dict(attributes))}


register.filter(menu.optional_sections)


@register.inclusion_tag("components/menu.html", takes_context=True)
def site_menu(context: Context) -> dict[str, Any]:
    request = context["request"]
    site = getattr(request, "site", None)
    current = context.get("page") or getattr(context.get("origin"), "page", None)
    return {
        "request": request,
        "csrf_token": context.get("csrf_token"),
        "site": site,
        "sites": sites_of(request.user),
        "sections": menu.sections(request, current) if site else [],
    }


@register.simple_tag(takes_context=True)
def section_tabs(context: Context) -> list[menu.Entry]:
    return menu.tabs(context["request"], context["page"]) if context.get("page") else []


@register.inclusion_tag("components/filter.html", takes_context=True)
def filter_bar(context: Context) -> dict[str, Any]:
    return context_of(context["request"], context["page"]) | {"request": context["request"]}


@register.simple_tag(takes_context=True)
def unread_files(context: Context) -> dict[str, Any]:
    state = state_of(context["request"].site)  # first, so that it is never newer than the rest
    files = context["request"].site.watched_files.exclude(problem="").order_by("path")
    shown = list(files[:5]) if may(context["request"], "manage") else []
    sources = source_problems(context["request"].site)
    return {
        "count": (count := files.count()) + len(sources),
        "state": state,
        "shown": shown,
        "more": count - len(shown),
        "sources": sources if may(context["request"], "manage") else [],
    }
