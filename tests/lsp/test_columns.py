"""A finding by ruff or ty marks the text that it is about."""

import pytest

from tests.lsp.area import BROKEN_AREA, RETURN_LINE, SOURCE, fenced, fix
from tests.support.lsp_client import span

LINE = 's = "é😀"; nope'


@pytest.mark.parametrize("off", ["types", "ruff"])
def test_only_the_name_is_marked(rich, app, off):
    (app.parent / "techlead.toml").write_text(f'checks.{off} = "off"\n')
    uri = rich.open(app)
    rich.type(uri, f"{LINE}\n{SOURCE}")

    rich.command("check", uri=uri)

    [finding] = rich.proposal()["findings"]
    assert (finding["character"], finding["endCharacter"]) == (11, 15)
    assert [found["range"] for found in rich.diagnostics()] == [span(0, 11, 0, 15)]


def test_a_line_that_would_be_replaced_is_marked_whole(rich, app, endpoint):
    endpoint.script(fenced(BROKEN_AREA))

    fix(rich, rich.open(app))

    assert rich.proposal()["findings"][0]["character"] == len("    return width * ")
    assert rich.diagnostics()[0]["range"] == span(RETURN_LINE, 4, RETURN_LINE, 25)


def test_json_counts_code_points_from_1(project):
    [finding] = project.check("", f"{LINE}\n").json["findings"]

    assert (finding["line"], finding["column"], finding["end_column"]) == (1, 11, 15)
