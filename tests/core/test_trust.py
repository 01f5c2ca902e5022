"""How a project's grants are stored."""

import pytest

from techlead.core.errors import InputError
from techlead.core.trust import Trust, grant_trust, load_trust, revoke_trust, trust_file


def test_grants_add_up_and_are_kept_outside_the_project(tmp_path):
    grant_trust(tmp_path, Trust(ports=(5432,), paths=(tmp_path,)))
    grant_trust(tmp_path, Trust(code=True, ports=(80, 5432), variables=("A",)))
    assert load_trust(tmp_path) == Trust(True, ("A",), (tmp_path,), (80, 5432))
    assert not list(tmp_path.iterdir())
    revoke_trust(tmp_path)
    assert load_trust(tmp_path) == Trust()


def test_a_project_within_a_trusted_one_inherits_nothing(tmp_path):
    grant_trust(tmp_path, Trust(code=True))
    assert load_trust(tmp_path / "cloned") == Trust()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": "1"}', "damaged"),
        ('{"format": 1, "trust": {"unsandboxed": "yes"}}', "damaged"),
        ('{"format": 1, "trust": {"ports": [0]}}', "damaged"),
        ('{"format": 1, "trust": {"paths": ["relative"]}}', "damaged"),
        ('{"format": 2}', "newer"),
    ],
)
def test_a_file_that_cannot_be_understood_is_reported_and_kept(tmp_path, text, complaint):
    grant_trust(tmp_path, Trust())
    trust_file(tmp_path).write_text(text)
    for use in (load_trust, revoke_trust, lambda root: grant_trust(root, Trust(code=True))):
        with pytest.raises(InputError, match=complaint):
            use(tmp_path)
    assert trust_file(tmp_path).read_text() == text
