import shutil
from contextlib import ExitStack

import pytest

from deploy.triton import REQUIREMENTS, LocalTriton, is_supported
from tests.resources import ROOT
from tests.service.server_process import ServerProcess
from tests.service.toy_styles import SLOW_MATMUL_COUNT, publish_toy_style


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """Shared by all tests. A test that modifies a style publishes its own, under the name `style_name`."""
    root = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "model_repository/demo", root / "demo")
    publish_toy_style(root, "plain")
    publish_toy_style(root, "shifted", shift=2)
    publish_toy_style(root, "slow", matmul_count=SLOW_MATMUL_COUNT)
    publish_toy_style(root, "low-agreement", agreement=0)
    return root


@pytest.fixture
def style_name(tmp_path):
    """A style name that no other test uses."""
    return tmp_path.name


@pytest.fixture(scope="session")
def create_triton():
    if not is_supported():
        pytest.skip(f"Triton needs {REQUIREMENTS}")
    return LocalTriton


@pytest.fixture(scope="session")
def embedded_server(repository):
    with ServerProcess(repository, "--workers", 2) as server:
        yield server


@pytest.fixture(scope="session")
def triton_server(repository, create_triton):
    # Each instance is a process in the local Triton, so more than one would slow every model load.
    with (
        create_triton(repository) as triton,
        ServerProcess(repository, "--triton", triton.address, "--triton-instances", 1) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def shared_token_server(repository, tmp_path_factory):
    token_path = tmp_path_factory.mktemp("tokens") / "tokens"
    token_path.write_text("first\nsecond\n")
    limits = "--max-streams", 4, "--max-calls", 4, "--max-queued-glyphs", 2000, "--workers", 1
    with ServerProcess(repository, "--token-file", token_path, *limits) as server:
        yield server


@pytest.fixture
def token_server(shared_token_server):
    """An idle server that accepts the tokens `first` and `second`."""
    shared_token_server.wait_for_metric("calls_in_progress", 0)
    return shared_token_server


@pytest.fixture(scope="session")
def shared_single_stream_server(repository):
    with ServerProcess(repository, "--max-calls", 2, "--max-streams", 1, "--workers", 1) as server:
        yield server


@pytest.fixture
def single_stream_server(shared_single_stream_server):
    """An idle server that admits one stream and two unary calls."""
    shared_single_stream_server.wait_for_metric("calls_in_progress", 0)
    return shared_single_stream_server


@pytest.fixture(params=["embedded", "triton"])
def backend(request):
    return request.param


@pytest.fixture
def server(request, backend):
    return request.getfixturevalue(f"{backend}_server")


@pytest.fixture
def start_server():
    """Return a function that starts a server for this test only."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(ServerProcess(*arguments, **options))
