import numpy as np
import pytest

from benchmarks.simulated_writer import SimulatedWriter
from glyphfill_handwriting.sheets.pdf import write_sheet
from tests.handwriting.scans.scan_fixtures import CHARACTERS
from tests.resources import require_system_font


@pytest.fixture
def writer():
    return SimulatedWriter.from_font(
        require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf"), np.random.default_rng(0)
    )


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheet") / "sheet.pdf"
    write_sheet(CHARACTERS, path)
    return path
