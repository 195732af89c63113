import pytest

from tests.always_on.scene import MEMORY, Crontab, FakeOpenClaw, Inbox


@pytest.fixture
def memory(folder):
    folder.write("MEMORY.md", MEMORY)
    return folder


@pytest.fixture
def crontab(home):
    return Crontab(home)


@pytest.fixture
def inbox(home):
    return Inbox(home)


@pytest.fixture
def fake_openclaw(home):
    return FakeOpenClaw(home)
