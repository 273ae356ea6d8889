import pytest

pytest.register_assert_rewrite("tests.archive.mishaps.steps")
