import json

import pytest

from distributed_mt.cli import main


@pytest.fixture
def as_json(capsys):
    def run(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run
