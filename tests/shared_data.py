"""Third-party data that is not part of the repository."""

import os
from pathlib import Path

import pytest

DATA_DIRECTORY = Path(
    os.environ.get("STRATMINE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")
)
if os.environ.get("CI") == "true" and not DATA_DIRECTORY.is_dir():
    pytest.fail(
        f"CI needs the real games in {DATA_DIRECTORY}, or STRATMINE_TEST_DATA.", pytrace=False
    )
needs_data = pytest.mark.skipif(
    not DATA_DIRECTORY.is_dir(),
    reason="needs the real games; set STRATMINE_TEST_DATA to their directory",
)
