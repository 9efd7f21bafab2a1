import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.released import unpack

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_hands():
    """The folder that holds `fist/` and `open/`."""
    folder = os.environ.get("VEINGATE_HANDS")
    if not folder:
        pytest.skip("set VEINGATE_HANDS to a folder of real hand images")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("release"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything that a test can need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


def pytest_collection_modifyitems(items):
    """The longest files go first, or one worker would run them after the others had finished."""
    items.sort(key=lambda item: not item.path.name.startswith("test_real_"))
