import pytest


@pytest.fixture(autouse=True)
def always_offline(offline):
    """The extra's libraries can download."""
