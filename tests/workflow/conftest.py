import pytest
from support.shop import Shop


@pytest.fixture(scope="session")
def first_shop(tmp_path_factory):
    """Each worker makes its own, which takes about a second."""
    return Shop(tmp_path_factory.mktemp("shop")).start()


@pytest.fixture
def shop(first_shop, tmp_path, monkeypatch):
    """A copy of a folder in which `driftcal run recommend` has finished."""
    copy = first_shop.copy(tmp_path / "shop")
    monkeypatch.chdir(copy.folder)
    return copy
