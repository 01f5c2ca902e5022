"""The tools that read and search the project."""

import re
import subprocess

import pytest

from techlead.tools.truncation import MOST_CHARACTERS

CART = '''\
LIMIT = 3


class Cart:
    size: int

    def total(self):
        """The total of the prices."""
        return sum(self.prices)
'''
SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/cart.py": CART,
    "app.py": 'from shop.cart import Cart\n# total\nprint("total")\nprint(f"{Cart().total()}")\n',
}


def commit(root):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "-f", "."], [*identity, "commit", "-qm", "a"]):
        subprocess.run(["git", *words], cwd=root, check=True)


async def test_a_long_listing_becomes_folders(harness):
    harness.open(SHOP | {f"data/file_{n}.txt": "" for n in range(400)}, buffers={"new.py": ""})
    listing = await harness.use("list_files")
    assert listing == "data/ (400 files)\nsrc/ (2 files)\napp.py\nnew.py\npyproject.toml"
    assert await harness.use("list_files", folder="src") == "src/shop/__init__.py\nsrc/shop/cart.py"
    assert await harness.use("list_files", folder="*.toml") == "pyproject.toml"
    assert "more lines: give a folder" in await harness.use("list_files", folder="data")
    assert "No files" in await harness.refusal("list_files", folder="nowhere")


async def test_following_the_notes_reads_a_whole_file(harness):
    harness.open({"long.py": "".join(f"value_{n} = {n}\n" for n in range(500))})
    line, seen = 1, []
    while line:
        text = await harness.use("read_file", path="long.py", line=line)
        assert text.startswith(f"long.py:{line}-")
        assert len(text) <= MOST_CHARACTERS
        seen += re.findall(r"= (\d+)", text)
        line = int((re.findall(r"with line (\d+)", text) or [0])[0])
    assert seen == [str(n) for n in range(500)]


async def test_a_buffer_wins_and_a_loose_name_is_understood(harness):
    harness.open(SHOP, buffers={"src/shop/cart.py": "a = 1\nb = 2\n"})
    assert await harness.use("read_file", path="cart.py:2") == "src/shop/cart.py:2-2\n2| b = 2"
    assert await harness.use("search_text", text="B = 2") == "src/shop/cart.py:2: b = 2"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"path": "ap.py"}, "did you mean app.py?"),
        ({"path": "src"}, "is a folder"),
        ({"path": "logo.png"}, "not readable text"),
        ({"path": "app.py", "line": 99}, "from 1 to 4"),
        ({"path": "x" * 5000}, "xxx"),
        ({"path": "a\0b"}, "withheld"),
    ],
)
async def test_a_bad_read_says_how_to_do_better(harness, arguments, said):
    harness.open(SHOP | {"logo.png": b"\x89PNG\0"})
    assert said in await harness.refusal("read_file", **arguments)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("total", "7-9"),
        ("Cart.total()", "7-9"),
        ("shop.Cart", "4-9"),
        ("src/shop/cart.py::Cart.size", "5-5"),
        ("LIMIT", "1-1"),
    ],
)
async def test_a_definition_is_found(harness, name, place):
    harness.open(SHOP)
    assert (await harness.use("find_definition", name=name)).startswith(
        f"src/shop/cart.py:{place}\n"
    )


async def test_a_name_that_the_project_lacks_is_looked_up_in_its_libraries(harness):
    harness.open(SHOP)
    assert "def dumps(obj" in await harness.use("find_definition", name="json.dumps")
    assert "give just `total`" in await harness.refusal("find_definition", name="Basket.total")


async def test_references_are_code_and_survive_a_syntax_error(harness):
    harness.open(SHOP | {"broken.py": "x = total(\n"})
    found = await harness.use("find_references", name="Cart.total")
    assert re.findall(r"^\S+:\d+", found, re.M) == ["app.py:4", "broken.py:1"]


async def test_search_by_meaning_cites_the_passage(harness):
    harness.open(SHOP)
    found = await harness.use("search_by_meaning", query="sum of the prices")
    assert found.startswith("src/shop/cart.py:")
    assert "9|         return sum(self.prices)" in found


async def test_diagnostics_see_staged_changes(harness):
    harness.open(SHOP | {"ruff.toml": 'lint.select = ["F"]'})
    assert await harness.use("diagnostics", path="app.py") == "No problems were found in app.py."
    await harness.use("replace_text", path="app.py", old="total()", new="sum(nope)")
    found = await harness.use("diagnostics", path="app.py")
    assert "app.py:4: F821" in found
    assert "app.py:4: missing-attribute" in found


async def test_the_diff_has_saved_staged_and_deleted_files(harness):
    harness.write(SHOP | {"gone.py": "gone = 1\n"})
    harness.open()
    assert "not in a git repository" in await harness.refusal("git_diff")
    commit(harness.root)
    assert "No Python file" in await harness.use("git_diff")
    (harness.root / "gone.py").unlink()
    harness.open({"src/shop/cart.py": CART.replace("3", "4")})
    await harness.use("create_file", path="new.py", text="new = 1")
    rows = (await harness.use("git_diff")).split("\n")
    assert {"-gone = 1", "+new = 1", "+LIMIT = 4", "@@ -1,4 +1,4 @@ src/shop/cart.py:1"} < {*rows}
    assert "gone" not in await harness.use("git_diff", path="src")
    assert "no revision" in await harness.refusal("git_diff", revision="--output=x")
