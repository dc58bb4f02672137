import os
import signal

import pytest

from tests.support.product import Product


def pytest_addoption(parser):
    parser.addoption(
        "--thorough", action="store_true", help="compare whole episodes of every task, for 5 seeds"
    )


def pytest_xdist_auto_num_workers():
    """Two for each core, since many tests mostly wait."""
    return min(2 * len(os.sched_getaffinity(0)), 8)


def pytest_configure(config):
    # A shell's background job ignores SIGINT, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Each worker keeps to one core. Threads that wait for each other are very slow on cores that are shared.
    if hasattr(config, "workerinput"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(config.workerinput["workerid"].removeprefix("gw")) % len(cores)]})


@pytest.fixture
def fac(tmp_path):
    product = Product(tmp_path)
    yield product
    product.end_all()


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
