"""One event's page, with the pictures that go beside it and the pages at its earlier addresses."""

from collections.abc import Sequence
from typing import Any

from gwcatdb.domain.followups import PREVIEW_CAVEAT, shown_posterior
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, LISTS, NOISE_BY_BOTH, SIGNAL_BY_BOTH, listed_as
from gwcatdb.progress import tracked
from gwcatdb.publish.site.event_content import EventContent
from gwcatdb.publish.site.explanations import Explained
from gwcatdb.publish.site.plot_data import history_data
from gwcatdb.publish.site.site import Site


def event_files(site: Site, event: EventContent, explained: Explained) -> dict[str, str | bytes]:
    """By path from the site's root."""
    path = site.links.event(event.id) or ""
    forwards = {old: site.page("site/renamed.html", root="../", event=event) for old in site.links.earlier(event.id)}
    if not event.rows:
        key = _key(event, [event.row])
        return {**forwards, path: site.page("site/dropped.html", root="../", event=event, drop=event.drops[0], key=key)}
    follow_up, images = _follow_up(site, event, path.removesuffix(".html"))
    page = site.page(
        "site/event.html",
        root="../",
        event=event,
        explanations=explained.of(event.row),
        key=_key(event, event.rows),
        history_plot=history_data(event, site.report.options),
        **follow_up,
    )
    return {**forwards, **images, path: page}


def batch_files(batch: tuple[Site, Sequence[EventContent], Explained]) -> dict[str, str | bytes]:
    """The files of several events: a task for one worker."""
    site, events, explained = batch
    return {path: content for event in tracked(events) for path, content in event_files(site, event, explained).items()}


def _key(event: EventContent, rows: Sequence[Record]) -> list[str]:
    """The words that an event's page uses, and so defines."""
    used = {score["words"] for score in event.scores}
    used |= {name for row in rows for name in row["lists"]}
    if any(row["in_catalogue"] for row in rows):
        used.add("catalogue")
    words = ("catalogue", *LISTS, SIGNAL_BY_BOTH, NOISE_BY_BOTH, FOUND_ELSEWHERE)
    return [word for word in words if word in used or listed_as(word) in used]


def _follow_up(site: Site, event: EventContent, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """What an event's page says of its follow-up, and the images that go beside the page."""
    posteriors = site.report.posteriors.get(event.id, [])
    images = {f"{stem}-spectrogram-{n}.png": picture.png for n, picture in enumerate(event.spectrograms, start=1)}
    context: dict[str, Any] = {"posteriors": posteriors, "stem": stem, "spectrograms": event.spectrograms}
    if shown := shown_posterior(posteriors):
        # Few events have one, and a worker that draws no figure need not load matplotlib.
        from gwcatdb.followup.posterior_table import QUANTITIES, interval_texts, violin_figure
        from gwcatdb.output.plotting import figure_files

        context |= {
            "shown": shown,
            "QUANTITIES": QUANTITIES,
            "PREVIEW_CAVEAT": PREVIEW_CAVEAT,
            "interval_texts": interval_texts,
        }
        images |= figure_files(f"{stem}-posterior", violin_figure([shown]), ["png"])
    return context, images
