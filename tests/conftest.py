import pytest

import hitrate


@pytest.fixture
def restore_threads():
    before = hitrate.get_num_threads()
    yield
    hitrate.set_num_threads(before)
