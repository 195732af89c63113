import pytest

from tests.dream.helpers import LOG, LOG_PATH, MEMORY
from tests.dream.model_server import ModelServer


@pytest.fixture
def day(folder):
    """A memory, and one log with one lasting fact."""
    folder.write("MEMORY.md", MEMORY)
    folder.write(LOG_PATH, LOG)
    return folder


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
