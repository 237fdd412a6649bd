import signal

import pytest

from distributed_mt.signals import uninterrupted


@pytest.fixture
def handle_ctrl_c():
    before = signal.getsignal(signal.SIGINT)
    yield lambda handler: signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGINT, before)


def press_ctrl_c(times, survived, **options):
    with uninterrupted(**options):
        for press in range(times):
            signal.raise_signal(signal.SIGINT)
            survived.append(press)


@pytest.mark.parametrize(
    ("times", "options", "expected"), [(1, {}, [0]), (5, {}, [0, 1]), (5, {"max_deferred": 1}, [0])]
)
def test_ctrl_c_is_deferred_up_to_a_limit_and_never_lost(handle_ctrl_c, times, options, expected):
    handle_ctrl_c(signal.default_int_handler)
    survived = []
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c(times, survived, **options)
    assert survived == expected


def test_an_ignored_signal_stays_ignored(handle_ctrl_c):
    handle_ctrl_c(signal.SIG_IGN)
    survived = []
    press_ctrl_c(5, survived)
    assert len(survived) == 5
