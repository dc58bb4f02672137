import pytest

from tests.support.product import Product


def pytest_addoption(parser):
    parser.addoption(
        "--thorough", action="store_true", help="compare whole episodes of every task, for 5 seeds"
    )


@pytest.fixture
def fac(tmp_path):
    product = Product(tmp_path)
    yield product
    product.end_all()


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
