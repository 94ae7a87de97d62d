"""Real servers for the tests, and a plain account of what was skipped."""

from collections import Counter

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.deployment import Deployment  # noqa: E402
from tests.support.kafka import Kafka  # noqa: E402
from tests.support.postgres import Postgres  # noqa: E402
from tests.support.tools import CHECKOUT, PUBLIC_DATA, WANT  # noqa: E402
from tests.support.workers import Fleet  # noqa: E402

SERVER_FIXTURES = {"kafka", "postgres", "start_worker"}
SERVER_PATHS = tuple(
    f"tests/{path}"
    for path in (
        "deploy",
        "faults",
        "streams/kafka",
        "streams/embedded",
        "service/server",
        "service/cli",
        "service/demo",
        "test_install",
        "test_manual",
    )
)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def shared_data():
    """Public match files, which are not ours to redistribute, so CI may lack them too."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip(WANT + "the public match files (set SCORER_TEST_DATA to their folder)")
    return PUBLIC_DATA


@pytest.fixture
def deployment(kafka):
    return Deployment(kafka).create_topics()


@pytest.fixture
def start_worker(tmp_path_factory):
    """start_worker(*args, env=None, wait=True) runs `scorer worker` and waits until it is ready."""
    with Fleet(tmp_path_factory.mktemp("workers")) as fleet:
        yield fleet


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Run only the tests that are fast and need no server."
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        left_out = {item for item in items if item.get_closest_marker("slow") or needs_a_server(item)}
        items[:] = [item for item in items if item not in left_out]
        config.hook.pytest_deselected(items=list(left_out))


def needs_a_server(item):
    path = item.path.relative_to(CHECKOUT).as_posix()
    return path.startswith(SERVER_PATHS) or SERVER_FIXTURES.intersection(item.fixturenames)


def pytest_terminal_summary(terminalreporter):
    wants = {}
    for report in terminalreporter.stats.get("skipped", []):
        if want := report.longrepr[2].partition(WANT)[2]:
            wants.setdefault(want, Counter())[report.nodeid.partition("::")[0]] += 1
    if wants:
        terminalreporter.section("tests that did not run")
        for want, files in wants.items():
            terminalreporter.line(f"{files.total()} skipped {WANT}{want}, in {', '.join(files)}")
        terminalreporter.line("On Debian, .ci/run installs every program that the tests need.")
