"""The manual's links lead somewhere, and it covers what is public."""

import re

import pytest

import distributed_mt as dmt
from tests.docs.test_samples import PAGES, ROOT


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_path_that_the_architecture_page_names_exists():
    text = prose(ROOT / "docs" / "architecture.md")
    paths = set(re.findall(r"`((?!\.\./)[\w./-]*(?:/[\w.-]*|\.py|\.lock))`", text))
    assert {"engine/step.py", "kernels/", "tests/test_imports.py", ".ci/run"} <= paths
    folders = ROOT / "distributed_mt", ROOT
    assert [x for x in paths if not any((folder / x).exists() for folder in folders)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", prose(PAGES[0]), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_interface_page_has_every_public_name_and_only_members_that_exist():
    text = prose(ROOT / "docs" / "interface.md")
    assert [name for name in dmt.__all__ if not re.search(rf"`{name}\b", text)] == []
    rows = re.findall(r"^\| `([A-Z]\w+)` \|(.*)", text, re.MULTILINE)
    assert rows
    for name, cells in rows:
        kind = getattr(dmt, name)
        members = {*dir(kind), *getattr(kind, "__dataclass_fields__", ())}
        assert set(re.findall(r"`(\w+)`", cells)) <= members, name
