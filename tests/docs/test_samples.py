"""The manual's samples run: each page's Python and `dmt` commands, in order, on small stand-ins."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import distributed_mt as dmt
from distributed_mt import cli
from distributed_mt.runtime.ray.connection import connect

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their samples need root, or a quarter of an hour. tests/cluster runs those of the first.
ONLY_PARSED = ("cluster-setup.md", "benchmarks.md")
# Their commands are for real sizes, so they also get these flags, which override their own.
SHORTENED = ("proteins.md", "genomes.md")
SHORT_FLAGS = {
    "train": ["--n-hidden", "2", "--epochs", "2"],
    "sample": ["--warmup", "20", "--n-draws", "4", "--thin", "1"],
}


def samples(page):
    """Each sample's language and text."""
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(text):
    """The arguments of each `dmt` command."""
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("dmt ")]


def run(page, variables):
    language_before = None
    for language, text in samples(page):
        if language == "python":
            exec(compile(text, str(page), "exec"), variables)
        elif language_before == "python" and commands(text):  # the same again, from a shell
            shutil.rmtree("runs", ignore_errors=True)
        for arguments in commands(text) if language == "sh" else ():
            more = SHORT_FLAGS.get(arguments[0], []) if page.name in SHORTENED else []
            assert cli.main(arguments + more) == 0, arguments
        language_before = language


def runnable(page):
    found = [text for kind, text in samples(page) if kind == "python" or commands(text)]
    marks = [pytest.mark.ray] if any("cluster" in text for text in found) else []
    return [pytest.param(page, id=page.name, marks=marks)] * bool(found)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [case for page in PAGES if page.name not in ONLY_PARSED for case in runnable(page)]
)
def test_a_page_s_samples_run(page, givens, request):
    if request.node.get_closest_marker("ray"):
        connect("local", timeout=120)  # so that "auto" never looks for another
    if page.name == "clusters.md":
        dmt.train("FILE", n_hidden=4, epochs=2, out="runs/mnist")
    run(page, givens)


@pytest.mark.parametrize("name", ONLY_PARSED)
def test_the_other_pages_samples_parse(name):
    found = samples(ROOT / "docs" / name)
    assert found
    for language, text in found:
        if language == "python":
            compile(text, name, "exec")
        for arguments in commands(text) if language == "sh" else ():
            cli.parse(arguments)


@pytest.mark.parametrize(
    ("sample", "failure"),
    [
        ("```python\ndmt.train(data, n_hiden=3)\n```", TypeError),
        ("```sh\ndmt train LOST\n```", AssertionError),
    ],
)
def test_a_wrong_sample_fails(givens, tmp_path, sample, failure):
    (page := tmp_path / "page.md").write_text(sample)
    with pytest.raises(failure):
        run(page, givens)
