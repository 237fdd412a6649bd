import re
import runpy
import sys

import pytest

from tests.examples.test_examples import EXAMPLES


@pytest.mark.slow
def test_learned_features_beat_untrained_ones_and_a_second_run_redoes_nothing(
    shared_data, tmp_path, monkeypatch, capsys
):
    def output():
        runpy.run_path(str(EXAMPLES / "pretraining.py"), run_name="__main__")
        return capsys.readouterr().out

    quick = shared_data / "mnist", "--quick", "--methods=mtw", "--n-workers=1", f"--out={tmp_path}"
    monkeypatch.setattr(sys, "argv", ["pretraining.py", *map(str, quick)])
    monkeypatch.syspath_prepend(EXAMPLES)
    printed = output()
    rows = re.findall(r"^\| ([a-z ]+) \|.* (\d+\.\d+) ± (\d+\.\d+)", printed, re.MULTILINE)
    assert [name for name, *_ in rows] == ["raw pixels", "untrained", "mtw"]
    _, (untrained, _), (learned, error) = (map(float, figures) for _, *figures in rows)
    assert learned > untrained + 2 * error
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.json")}
    assert output() == printed
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.json")}
