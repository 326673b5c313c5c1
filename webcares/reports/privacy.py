"""All that makes a report safe to pass on. Its sections see nothing but what comes from here."""

from dataclasses import dataclass, replace

import polars as pl
from numpy.typing import ArrayLike

from mining.columns import distinct_counts
from mining.findings import Finding
from mining.findings.model import ERROR_KINDS, RISK_KINDS
from mining.logs.addresses import CLOUDFLARE
from mining.sessions import Sessions
from mining.sessions.addresses import within
from mining.sessions.model import numbered
from mining.sessions.typed_addresses import HASH
from mining.traffic.counts import DIRECT, TRAITS
from mining.work import Work
from webcares.findings.evidence import failed_visits
from webcares.jobs import samples
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.sites.models import Site
from webcares.visits.conditions import info
from webcares.visits.events import PATH, events_of
from webcares.visits.overview import page_counts
from webcares.visits.selection import Selection

LEAST_VISITORS = 3
BROWSERS_OF_A_PROXY = 5
RARE_SOURCE = "(other sites)"
# The columns of `Sessions.info` that can tell of one person, and what their rare values become.
OTHERS = dict.fromkeys(["source", "source_name"], RARE_SOURCE) | dict.fromkeys(
    ["campaign", "referring_page", "country", "browser", "system"], "(other)"
)

_WHO = ["visitor", "client", "agent"]
_INTERNAL = ["10.*", "127.*", "172.16.0.0/12", "192.168.*", "100.64.0.0/10", "fc00::/7"]
_IPV4 = r"(?:\d{1,3}[.-]){3}\d{1,3}"
_IPV6 = r"(?:[0-9a-f]{1,4}(?::|%3a)){4}|[0-9a-f](?::|%3a){2}[0-9a-f]{1,4}\b"
_EMAIL = r"[\w+-](?:@|%40|%2540)[\w-]+\.[a-z]"
ADDRESS = rf"(?i)(?:^|\D){_IPV4}(?:\D|$)|{_IPV6}|{_EMAIL}"


@dataclass(frozen=True)
class Shareable(Selection):
    """The same visits, in which rare pages have numbers for names and visitors have no address."""

    names_all = False

    @classmethod
    def made_of(cls, selection: Selection) -> "Shareable":
        return cls(selection.site, selection.first, selection.last, selection.segment)

    @property
    def private(self) -> Selection:
        return Selection(self.site, self.first, self.last, self.segment)

    @property
    def title(self) -> str:
        """The site's name, unless that is an address."""
        with samples.noting():
            return next(iter(without_addresses(pl.Series([self.site.name]), self.private)), "")

    def sessions(self) -> Sessions:
        return _screened(self.private)

    def screened_total(self, name: str) -> pl.LazyFrame | None:
        """Of too many visits, the exact totals with the names that are common in the sample."""
        if self.segment or self.one_in == 1:
            return None
        rows = stored.totals(self.site, name, self.first, self.last)
        if name == "pages":  # Renaming is far quicker once the days are added up.
            rows = page_counts(self.private).lazy()
        with samples.noting():  # They give no figure.
            shown, common = self.sessions(), _common_traits(self.private)
        if name != "traits":
            page = pl.col("page")
            rare = pl.format("rare page {}", page.hash().rank("dense") + len(shown.pages))
            is_common = page.is_in(shown.pages.implode())
            return rows.with_columns(pl.when(is_common).then(page).otherwise(rare))
        trait, value = pl.col("trait"), pl.col("value")
        is_common = pl.col("common").is_not_null() | trait.is_in(["channel", "device"])
        other = pl.when(trait == "source").then(pl.lit(RARE_SOURCE)).otherwise(pl.lit("(other)"))
        rows = rows.join(common.lazy(), ["trait", "value"], "left")
        return rows.with_columns(pl.when(is_common).then(value).otherwise(other)).drop("common")

    def renamed(self, lists: pl.Expr) -> pl.Expr:
        with samples.noting():
            names, shown = self.private.sessions().pages, self.sessions().pages
        return lists.list.eval(pl.element().replace_strict(names, shown, return_dtype=pl.String))

    def fit_to_name(self, events: pl.DataFrame) -> pl.DataFrame:
        with samples.noting():  # A sample only withholds more names.
            visits, clients = info(self.private.sessions()), _clients_of(self.private)
            people = visits.select(session="id", person=people_of(self.private))
        rows = events.join(people, "session")
        common = _common(*numbered(rows["name"]), rows["person"], clients)
        return rows.filter(pl.col("name").is_in(common))

    def fit_to_show(self, terms: pl.DataFrame) -> pl.DataFrame:
        """Only words of a page's title. The others may come from what one person searched for."""
        rows = terms.select("page", "title", "terms").explode("terms")
        in_title = pl.col("title").str.to_lowercase().str.contains(pl.col("terms"), literal=True)
        return rows.filter(in_title).group_by("page", maintain_order=True).agg("terms")

    def fit_to_tell(self, findings: list[Finding]) -> list[Finding]:
        """Less those about a rare page. A rare cause, or a rare page that links, goes unnamed."""
        with samples.noting():
            public = public_names(self.private)
        screened = (_without_rare_names(one, public) for one in findings)
        return [one for one in screened if one]


def _without_rare_names(one: Finding, public: set[str]) -> Finding | None:
    pages, via, cause = one.pages, one.via, one.cause
    if one.kind in RISK_KINDS:  # what is passed on must not point to a way in
        return None
    if one.facts.get("visitors", LEAST_VISITORS) < LEAST_VISITORS:
        return None
    if one.facts.get("urls"):  # several alike, of which some can stand for all
        pages = tuple(page for page in pages if page in public)
    if one.kind in (*ERROR_KINDS, "falling"):
        via = tuple(page for page in via if page in public)
    if cause and cause.part not in ("status", "crawler", "device") and cause.value not in public:
        if one.facts.get("site_wide"):
            return None
        cause = None
    # Its owner typed a goal, whose target may be a pattern, and a goal's change takes many visits.
    named = via if one.kind == "goal" and "*" in pages[0] else pages + via
    if not pages or not public.issuperset(named):
        return None
    return replace(one, pages=pages, via=via, cause=cause)


@cached("Reading the visits")
def public_names(selection: Selection, work: Work | None = None) -> set[str]:
    """The pages, URLs, sources, campaigns and countries that enough people share."""
    shared, sessions = _screened(selection), selection.sessions()
    names = {*shared.pages, DIRECT}
    for column in ("source_name", "campaign", "country"):
        names.update(info(shared)[column].drop_nulls().unique())
    for deed in ("posted", "fetched"):
        events = events_of(selection.site, sessions, deed).with_columns(PATH)
        names.update(Shareable.made_of(selection).fit_to_name(events)["name"].unique())
    # Whoever met only an error made no visit, but is a person all the same.
    met = failed_visits(selection).select(*_WHO, "target", "source").unique().collect()
    everyone = pl.concat(
        [rows.select(_WHO) for rows in (met, info(sessions))], how="vertical_relaxed"
    )
    met = met.with_columns(person=_people(selection.site, everyone)[: len(met)])
    clients = pl.concat([_clients_of(selection), met["client"].str.to_lowercase()])
    for column in ("target", "source"):
        rows = met.drop_nulls(column).group_by(column).agg(pl.col("person").n_unique())
        common = rows.filter(pl.col("person") >= LEAST_VISITORS)[column]
        names.update(_without_clients(common, clients))
    return names


def without_addresses(texts: pl.Series, selection: Selection) -> pl.Series:
    """The texts that hold no IP or e-mail address, and no visitor's host name."""
    return _without_clients(texts, _clients_of(selection))


@cached("Reading the visits", on_disk=False)
def _clients_of(selection: Selection) -> pl.Series:
    return info(selection.sessions())["client"].cast(pl.String).unique().str.to_lowercase()


def _without_clients(texts: pl.Series, clients: pl.Series) -> pl.Series:
    """`clients` are in lower case."""
    words = texts.str.to_lowercase().str.extract_all(r"[\w-]+(?:\.[\w-]+)+")
    # Mostly the words are few and the clients many, so the clients are looked up among the words.
    named = clients.filter(clients.is_in(words.explode().drop_nulls().implode()))
    names_client = words.list.eval(pl.element().is_in(named.implode())).list.any()
    return texts.filter(~texts.str.contains(ADDRESS) & ~names_client)


def _common(names: pl.Series, ids: ArrayLike, people: ArrayLike, clients: pl.Series) -> pl.Series:
    """Of the `names`, those whose `ids` go with enough different people."""
    counts = distinct_counts(ids, people, len(names))
    common = names.filter(counts >= LEAST_VISITORS).cast(pl.String)
    return _without_clients(common, clients).implode()


@cached("Reading the visits", on_disk=False)
def people_of(selection: Selection) -> pl.Series:
    """For each visit, a number that is the same wherever it could be the same person's.

    One person can come through many proxies, so there only the browser tells people apart.
    """
    return _people(selection.site, info(selection.sessions()).select(_WHO))


def _people(site: Site, rows: pl.DataFrame) -> pl.Series:
    (clients, client), (_, agent) = (numbered(rows[n].cast(pl.String)) for n in ("client", "agent"))
    is_shared = distinct_counts(client, agent, len(clients)) >= BROWSERS_OF_A_PROXY
    is_proxy = is_shared | within(clients, CLOUDFLARE).to_numpy()
    is_unknown = (within(clients, _INTERNAL) | clients.str.contains(HASH)).fill_null(False)
    may_be_proxy = (
        (stored.proxy_warning(site) is not None)
        | is_proxy[client]
        | (is_unknown.to_numpy()[client] & rows["agent"].is_not_null().to_numpy())
    )
    rows = rows.select("visitor").with_columns(agent=agent, may_be_proxy=may_be_proxy)
    by_browser = pl.col("visitor").min().over("agent", "may_be_proxy")
    person = pl.when("may_be_proxy").then(by_browser).otherwise("visitor")
    return rows.select(person.rank("dense")).to_series()


@cached("Reading the visits", on_disk=False)
def _screened(selection: Selection) -> Sessions:
    sessions = selection.sessions()
    rows, names = info(sessions), sessions.pages.cast(pl.String)
    visitors, clients = people_of(selection), _clients_of(selection)
    pages = _common(names, sessions.clicks, visitors.gather(sessions.owners), clients)
    # In the order of a hash, since the order of the names would hint at them.
    number = pl.lit(names).hash().rank("ordinal")
    shown = pl.when(names.is_in(pages)).then(names).otherwise(pl.format("rare page {}", number))
    rows = rows.with_columns(
        *(_without_rare(rows[name], other, visitors, clients) for name, other in OTHERS.items()),
        client=pl.lit(""),
        agent=pl.lit(""),
    )
    return replace(sessions, pages=pl.select(shown.alias(names.name)).to_series(), info=rows)


@cached(None, on_disk=False)
def _common_traits(selection: Selection) -> pl.DataFrame:
    visits = info(_screened(selection))
    return pl.concat(
        visits.select(value=value.unique().cast(pl.String)).with_columns(trait=pl.lit(trait))
        for trait, value in TRAITS.items()
    ).with_columns(common=True)


def _without_rare(
    values: pl.Series, other: str, people: pl.Series, clients: pl.Series
) -> pl.Series:
    names, ids = numbered(values)
    is_common = names.cast(pl.String).is_in(_common(names, ids, people, clients)).fill_null(True)
    return names.cast(pl.String).set(~is_common, other).cast(values.dtype).gather(ids)
