import pytest

from tests.compatibility.shapes import assert_shape


@pytest.fixture
def expect(project, endpoint):
    """Runs a command with --json, asserts its exit status and its shape, and returns the object."""

    def expect(words, shape, code=0):
        result = project.run(*(words.split() if isinstance(words, str) else words), "--json")
        assert result.code == code, result
        assert_shape(result.json, shape)
        return result.json

    return expect


@pytest.fixture
def quick(project):
    """Turns off the retries and the checks that start a process, where they are not the subject."""
    project.settings(
        'retries = 0\nchecks.types = "off"\nchecks.tests = "off"\nchecks.behavior = "off"\n'
    )


@pytest.fixture
def configure(scratch_home):
    def configure(text):
        (scratch_home / "config").mkdir(exist_ok=True)
        (scratch_home / "config" / "config.toml").write_text(text, encoding="utf-8")

    return configure
