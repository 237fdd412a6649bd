import json
import shutil
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.cli import main
from distributed_mt.report import write_report
from tests import oracles
from tests.models import own

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = ["<b>x</b>", "$x$", "$\\frac{$", 'a&amp;"b"', "</svg><script>", "温度", "#010203", "a\x01"]
ROWS = oracles.prototype_rows(60, len(NAMES))
QUICK = {
    "n_hidden": 3,
    "epochs": 2,
    "batch_size": 20,
    "n_chains": 8,
    "betas": [1, 0.6, 0.3, 0],
    "progress": False,
}
LADDER = {"ladder", "swaps", "paths", "weights"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def __contains__(self, text):
        return any(text in piece for piece in self.texts)


@pytest.fixture(autouse=True)
def in_a_folder_with_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("rows.npy", ROWS)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: None if ".lease-" in path.name else path.read_bytes() for path in files}


def test_the_page_stands_alone_and_shows_users_text_as_typed():
    data = dmt.Data.from_array(ROWS, columns=NAMES)
    dmt.train(data, validation=data, keep_best=True, out="<i>run", **QUICK)
    with matplotlib.rc_context({"text.usetex": True}):
        report = write_report("<i>run", data=data)
        assert matplotlib.rcParams["svg.fonttype"] == "path"
    page = Page(report.out)
    assert (report.out, report.missing) == ("<i>run/report.html", {})
    assert not {"b", "i", "script", "link", "img"} & {tag for tag, _ in page.tags}
    for name in ("<i>run", *NAMES[:-1], "a\ufffd"):  # the title and the heading; or in two plots
        assert page.texts.count(name) + (f"{name} · dmt report" in page.texts) >= 2
    names = Counter(found["id"] for _, found in page.tags if "id" in found)
    assert max(names.values()) == 1
    for link in (found["href"] for _, found in page.tags if "href" in found):
        assert link.startswith("data:image/png") or link.removeprefix("#") in names
    plots = [found for tag, found in page.tags if tag == "svg"]
    assert len(plots) > 15
    assert all(plot["role"] == "img" and len(plot["aria-label"]) > 25 for plot in plots)
    assert "://" not in Path(report.out).read_text("utf-8")


@pytest.mark.usefixtures("undrawn")
class TestEveryKindOfRun:
    @pytest.mark.parametrize("method", ["mt", "pt", "tt", "pcd", "cd", "fpcd"])
    def test_a_section_that_does_not_apply_says_why(self, method):
        dmt.train("rows.npy", method=method, n_hidden=3, epochs=2, out="run", progress=False)
        report = write_report("run")
        lacks = {"mt": {"weights"}, "pt": {"weights"}, "tt": LADDER - {"ladder"}}
        assert set(report.missing) == lacks.get(method, LADDER)
        assert f"weighs its chains, and this run used {method}." in Page(report.out)

    def test_a_custom_model_needs_no_code_and_its_draws_take_any_data(self):
        dmt.sample(
            own.ring(np.zeros(8)), n_chains=8, n_draws=9, warmup=0, out="run", progress=False
        )
        assert set(write_report("run").missing) == {"samples", "filters"}
        values = dmt.load("run").states[0]
        assert "[Pair covariances]" in Page(write_report("run", data=values).out)
        with pytest.raises(dmt.InputError, match="has 3 columns"):
            write_report("run", data=values[:, :3])

    def test_a_running_job_is_read_and_goes_on_to_the_same_bits(self):
        reports = []

        def look(_):
            before = contents("run")
            reports.append(write_report("run", out="page.html"))
            assert contents("run") == before

        run = dmt.train("rows.npy", callback=look, out="run", checkpoint_every=0, **QUICK)
        assert oracles.same_run(run, dmt.train("rows.npy", **QUICK))
        assert [report.status for report in reports] == ["running"] * 2
        assert reports[0].headline == "There is nothing to judge yet"
        assert "no epoch has finished yet" in reports[0].missing["learning"]
        assert not reports[1].missing
        assert "This run is still going." in Page("page.html")

    def test_a_diverged_run_says_so(self):
        with pytest.raises(dmt.DivergenceError):
            dmt.train("rows.npy", learning_rate=1e9, out="run", **QUICK)
        report = write_report("run")
        assert (report.status, report.mixing) == ("diverged", "unknown")
        assert "Training diverged" in Page(report.out)

    def test_the_terminal_says_so_too_however_well_the_chains_moved(self, capsys):
        run = dmt.train("rows.npy", momentum=0.5, out="run", **QUICK | {"epochs": 40})
        assert write_report(run).mixing == "good"
        summary = Path("run/summary.json")
        summary.write_text(summary.read_text().replace('"finished"', '"diverged"'))
        assert main(["report", "run"]) == 0
        printed = " ".join(capsys.readouterr().out.split())
        assert printed.startswith("Status: Training diverged.")
        assert "Mixing: unknown." in printed
        assert "or less momentum" in printed

    def test_a_dbn_is_reported_by_layer(self):
        dmt.train_dbn("rows.npy", out="dbn", **QUICK | {"n_hidden": [3, 2]})
        with pytest.raises(dmt.InputError, match="such as the folder layer-0"):
            write_report("dbn")
        assert write_report("dbn/layer-0").status == "finished"

    @pytest.mark.parametrize("folder", ["1/train", "1/sample", "2/train", "2/sample", "2/symbols"])
    def test_runs_of_earlier_versions_explain_what_they_did_not_record(self, folder):
        report = write_report(FIXTURES / f"version-{folder}", out="page.html")
        assert "stored before paths were recorded" in report.missing["paths"]
        assert not {"learning", "traces", "ladder", "swaps", "timing"} & set(report.missing)

    def test_a_uri_gets_its_page_beside_the_run(self):
        pytest.importorskip("fsspec")
        uri = f"fsspec+memory://{Path.cwd().name}/run"
        dmt.train("rows.npy", out=uri, **QUICK)
        assert write_report(uri) == write_report(uri)
        assert write_report(dmt.load(uri)).out == f"{uri}/report.html"


@pytest.mark.usefixtures("undrawn")
class TestFiles:
    def test_data_that_moved_is_asked_for_and_checked(self, capsys):
        dmt.train("rows.npy", row_weights=np.arange(60), out="run", **QUICK)
        shutil.move("rows.npy", "moved.npy")
        np.save("other.npy", ROWS[::-1])
        assert main(["report", "run", "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert set(printed) == {"out", "status", "mixing", "headline", "reasons", "missing"}
        assert "no longer at" in printed["missing"]["samples"]
        assert "pass its new place as --data" in Page("run/report.html")
        assert main(["report", "run", "--data", "other.npy"]) == 2
        assert "differs from the data that this run began with" in capsys.readouterr().err
        assert main(["report", "run", "--data", "moved.npy"]) == 0
        assert capsys.readouterr().out.endswith("Stored:  run/report.html\n")
        assert "60 rows, which count by their weights" in Page("run/report.html")

    def test_only_a_report_on_the_same_run_is_replaced_unasked(self):
        first, second = (dmt.train("rows.npy", out=out, **QUICK) for out in ("first", "second"))
        Path("first/report.html").write_text("mine")
        for _ in range(2):
            write_report(second, out="page.html")
        for out in (None, "page.html"):
            before = contents(".")
            with pytest.raises(dmt.InputError, match="exists; choose another path"):
                write_report(first, out=out)
            assert contents(".") == before
            assert "first" in Page(write_report(first, out=out, overwrite=True).out)
        shutil.move("first", "third")
        assert "third" in Page(write_report("third").out)

    def test_overwriting_a_run_removes_its_report_and_no_other_page(self):
        page = Path(write_report(dmt.train("rows.npy", out="run", **QUICK)).out)
        dmt.train("rows.npy", out="run", overwrite=True, **QUICK)
        assert not page.exists()
        page.write_text("mine")
        dmt.train("rows.npy", out="run", overwrite=True, **QUICK)
        assert page.read_text() == "mine"

    def test_a_run_in_memory_needs_a_place(self):
        run = dmt.train(ROWS, **QUICK)
        with pytest.raises(dmt.InputError, match="pass out="):
            write_report(run)
        assert not write_report(run, out="page.html", data=ROWS).missing

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (["nothing"], "check the path"),
            (["run/model.npz"], "only a model"),
            (["run", "--out", "run/model.npz", "--overwrite"], "does not end in .html"),
            (["run", "--out", "rows.npy/page.html"], "choose another path"),
            (["run", "--data", "nothing.csv"], "nothing.csv"),
            (["run", "--max-value", "255"], "is for a file given to --data"),
        ],
    )
    def test_bad_input_is_one_line(self, capsys, arguments, message):
        dmt.train("rows.npy", out="run", **QUICK)
        assert main(["report", *arguments]) == 2
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        assert message in printed.err


def test_without_matplotlib_the_commands_load_and_the_report_names_its_extra():
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from distributed_mt.cli import main; sys.exit(main(['report', 'run']))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "pip install 'distributed-mt[report]'" in result.stderr
