import pytest

from tests.runtime.watching import Watched, outside_contacts

IPV4 = '7 connect(3, {{sa_family=AF_INET, sin_port=htons({}), sin_addr=inet_addr("{}")}}, 16) = 0'
IPV6 = (
    "7 bind(3, {{sa_family=AF_INET6, sin6_port=htons({}), sin6_flowinfo=htonl(0), "
    'inet_pton(AF_INET6, "{}", &sin6_addr), sin6_scope_id=0}}, 28) = 0'
)
QUIET = [IPV4.format(80, "127.0.0.1"), IPV6.format(0, "::1"), IPV6.format(0, "::ffff:127.0.0.1")]


@pytest.mark.parametrize(
    "line",
    [
        IPV4.format(80, "192.0.2.1"),
        IPV4.format(0, "0.0.0.0"),
        IPV4.format(53, "127.0.0.53"),
        IPV6.format(0, "::"),
        IPV6.format(80, "::ffff:192.0.2.1"),
    ],
)
def test_the_trace_checker_rejects_outside_addresses_wildcards_and_dns(line):
    assert outside_contacts("\n".join([*QUIET, line])) == [line]


def test_an_orphan_counts_as_a_survivor():
    with Watched(["sh", "-c", "sleep 30 &"]) as program:
        program.wait()
        assert program.survivors(0.3) == ["sleep"]
