import tempfile
from pathlib import Path

import pytest

from tests.deploy.image import Image


@pytest.fixture(scope="session")
def image():
    # Not under pytest's own folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="scorer-image-") as root:
        yield Image(Path(root))
