"""The HTML. Every piece of text passes through `_tag`, which escapes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from html import escape
from importlib.resources import files

from ..results.verdict import Verdict
from ..storage.run_folder import report_prefix
from ..version import __version__
from . import facts
from .figures import Panel
from .sections import Section
from .sources import Result
from .svg import svg_of

# The page needs no script and nothing from elsewhere, so the browser may as well refuse them.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NO_TRACE = "A mode that no chain ever entered leaves no trace in any of these figures."


class _Markup(str):
    """Text that is HTML already."""


def page_of(
    result: Result,
    identity: str,
    verdict: Verdict,
    sections: Sequence[Section],
    worded: Callable[[str], str],
) -> str:
    """The whole page. `worded` rewrites advice for the caller, as with command-line flags."""
    title = result.out or "A run"
    links = [_tag("a", x.title, href=f"#{x.name}") for x in sections if x.panels]
    notice = facts.notice(result.status)
    written = f"{datetime.now(UTC):%Y-%m-%d at %H:%M} UTC"
    body = _tag(
        "body",
        _tag("header", _tag("h1", title), _tag("p", facts.outline(result))),
        _tag(
            "main",
            _tag("p", worded(notice), class_="notice") if notice else "",
            _verdict(verdict, worded),
            _pairs(facts.figures(result), "figures"),
            _tag("nav", *links, _tag("a", "Settings", href="#settings")),
            *(_section(section, worded) for section in _merged(sections)),
            _tag(
                "section",
                _tag("h2", "Settings"),
                _pairs(facts.settings_of(result), "settings"),
                _tag("h3", "Model"),
                _pairs(facts.model_facts(result.model), "settings"),
                id="settings",
            ),
        ),
        _tag("footer", f"Written on {written} by distributed_mt {__version__}."),
    )
    return (
        f'{report_prefix(identity)}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"{_tag('title', f'{title} · dmt report')}\n"
        f"<style>\n{(files(__package__) / 'page.css').read_text('utf-8')}</style>\n"
        f"</head>\n{body}\n</html>\n"
    )


def reasons_for(verdict: Verdict, worded: Callable[[str], str]) -> tuple[str, ...]:
    """The verdict's findings as sentences. A good verdict also says what it cannot know."""
    reasons = tuple(_sentence(worded(finding.text)) for finding in verdict.findings)
    return (*reasons, _NO_TRACE) if verdict.mixing == "good" else reasons


def _sentence(message: str) -> str:
    """An error's or a finding's line, with a capital letter and a full stop."""
    first, space, rest = message.partition(" ")
    stop = "" if message.endswith(".") else "."
    return f"{first.capitalize() if first.isalpha() else first}{space}{rest}{stop}"


def _verdict(verdict: Verdict, worded: Callable[[str], str]) -> _Markup:
    return _tag(
        "section",
        _tag("p", f"Mixing: {verdict.mixing}", class_="badge"),
        _tag("h2", verdict.headline),
        _tag("ul", *(_tag("li", reason) for reason in reasons_for(verdict, worded))),
        id="verdict",
        class_=verdict.mixing,
    )


def _merged(sections: Sequence[Section]) -> list[Section]:
    """Merge neighbouring sections that are left out for the same reason."""
    merged: list[Section] = []
    for section in sections:
        if (
            merged
            and not (section.panels or merged[-1].panels)
            and section.why_missing == merged[-1].why_missing
        ):
            merged[-1] = replace(merged[-1], title=f"{merged[-1].title} · {section.title}")
        else:
            merged.append(section)
    return merged


def _section(section: Section, worded: Callable[[str], str]) -> _Markup:
    figures = [_figure(x, f"{section.name}-{k}") for k, x in enumerate(section.panels)]
    return _tag(
        "section",
        _tag("h2", section.title),
        _tag("p", worded(section.lead)) if section.lead else "",
        _tag("p", _sentence(worded(section.why_missing)), class_="lack")
        if section.why_missing
        else "",
        _tag("div", *figures, class_="panels") if figures else "",
        id=section.name,
        class_="shown" if figures else "absent",
    )


def _figure(panel: Panel, name: str) -> _Markup:
    return _tag(
        "figure",
        _tag("div", _Markup(svg_of(panel, name))),
        _tag("figcaption", panel.caption) if panel.caption else "",
        class_="wide" if panel.is_wide else "half",
    )


def _pairs(values: Mapping[str, str], kind: str) -> _Markup:
    pairs = (
        _tag(
            "div", _tag("dt", name), _tag("dd", text), class_="long" if len(text) > 20 else "short"
        )
        for name, text in values.items()
    )
    return _tag("dl", *pairs, class_=kind)


def _tag(name: str, *children: str, **attributes: str) -> _Markup:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(x if isinstance(x, _Markup) else escape(x, quote=False) for x in children)
    return _Markup(f"<{name}{listed}>{inner}</{name}>")
