import re

from tests.examples.test_examples import output_of


def test_learned_features_beat_untrained_ones_and_a_second_run_redoes_nothing(
    shared_data, tmp_path
):
    quick = "--quick", "--methods", "mtw", "--n-workers", 1, "--out", tmp_path
    printed = output_of("pretraining.py", shared_data / "mnist", *quick)
    rows = re.findall(r"^\| ([a-z ]+) \|.* (\d+\.\d+) ± (\d+\.\d+)", printed, re.MULTILINE)
    assert [name for name, *_ in rows] == ["raw pixels", "untrained", "mtw"]
    _, (untrained, _), (learned, error) = (map(float, figures) for _, *figures in rows)
    assert learned > untrained + 2 * error
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.json")}
    assert output_of("pretraining.py", shared_data / "mnist", *quick) == printed
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.json")}
