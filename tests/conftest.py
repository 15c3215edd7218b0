import os

import pytest

# pytest-xdist starts one worker for each core. This must run before a library that uses OpenMP is imported.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

_SLOWEST_DIRECTORIES = ("tests/training/", "tests/cli/")


def pytest_collection_modifyitems(items):
    """Run the slowest directories first, so that parallel workers finish at about the same time."""
    items.sort(key=lambda item: [not item.nodeid.startswith(directory) for directory in _SLOWEST_DIRECTORIES])


@pytest.fixture(scope="session", autouse=True)
def isolated_data_directory(tmp_path_factory):
    """Keep the provenance records that tests write out of the user's data directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield
