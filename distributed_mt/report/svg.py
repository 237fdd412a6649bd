"""A panel as an SVG element of the page, whose text colour follows the page's theme."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any
from xml.etree import ElementTree

from .figures import Panel, figure_of

_TEXT_COLOUR = "#010203"  # stands for the page's text colour
_STYLE: dict[str, Any] = {
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _TEXT_COLOUR
    ),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), "#8a9099"),
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, which the browser draws in any script
}
_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def svg_of(panel: Panel, name: str) -> str:
    """The panel as SVG. `name` keeps its identifiers apart from those of other panels."""
    from matplotlib import style

    file = io.StringIO()
    with style.context(["default", {**_STYLE, "svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure_of([panel]).savefig(file, format="svg", dpi=200, transparent=True)
    root = ElementTree.fromstring(_NOT_IN_XML.sub("\ufffd", file.getvalue()))
    for element in list(root.iter()):
        _adapt(element)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img"}
    root.set("aria-label", f"{panel.title}. {panel.description}")
    return ElementTree.tostring(root, "unicode")


def _adapt(element: ElementTree.Element) -> None:
    """Drop what HTML has no use for: namespaces, metadata, and what would reach other elements."""
    element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    if element.tag in ("g", "image"):
        element.attrib.pop("id", None)
    if style := element.get("style"):
        element.set(
            "style", re.sub("font-family:[^;]*;?", "", style).replace(_TEXT_COLOUR, "currentColor")
        )
