"""Search by meaning, with scripted embeddings."""

import pytest

from techlead.core.user_settings import load_user_settings
from techlead.retrieval.database import index_path
from techlead.retrieval.keywords import Hit
from techlead.retrieval.ranking import fused
from tests.support.endpoint import HTML_PAGE, Drop, HttpFault, bag_of_words

FILES = {"a.py": "def car(): ...\n\ndef apple(): ...\n", "b.py": "def boat(): ...\n"}


@pytest.fixture
def session(endpoint, start, write):
    endpoint.embedding = lambda text: bag_of_words(text.replace("automobile", "car"))
    write(FILES)
    return start(embedding_model="small")


async def test_it_finds_what_shares_no_word(session):
    assert "covers 0%" in (await session.search("automobile")).note
    await session.retriever.settled()

    found = await session.search("automobile")

    assert ([passage.name for passage in found.passages], found.note) == (["car"], "")


async def test_only_changed_chunks_are_embedded_again(session, start, write, endpoint):
    await session.index()
    endpoint.embedded.clear()
    write({"a.py": "def pear(): ...\n\ndef car(): ...\n"})

    await start(embedding_model="small").index()

    assert [text for text in endpoint.embedded if "def" in text] == ["a.py pear\ndef pear(): ...\n"]
    assert await session.names("automobile") == ["a.py::car"]


async def test_another_model_behind_the_same_name(session, start, endpoint):
    await session.index()
    endpoint.embedding = lambda text: [float("boat" in text or "ship" in text), 0.01]

    await session.index()

    assert (await session.names("ship"))[0] == "b.py::boat"


async def test_secrets_are_masked_even_where_only_another_chunk_names_them(
    session, write, endpoint
):
    secret = "hunter2hunter2"
    filler = "".join(f"def f{number}(): ...\n" for number in range(40))
    write({"db.py": f"def connect():\n    open('{secret}')\n{filler}PASSWORD = '{secret}'\n"})
    await session.index()

    assert any("open('SECRET_1_HIDDEN')" in text for text in endpoint.embedded)
    assert secret not in str([request.body for request in endpoint.received])


async def test_a_file_excluded_while_indexing_is_not_sent(session, write, endpoint):
    def exclude_once_indexing_starts(text):
        if text == "width":
            write({"techlead.toml": 'exclude = ["b.py"]\n'})
        return bag_of_words(text)

    endpoint.embedding = exclude_once_indexing_starts
    await session.index()

    assert {text.split()[0] for text in endpoint.embedded if "def" in text} == {"a.py"}


async def test_a_rebuilt_index_is_embedded_again(session, root):
    await session.index()
    await session.index()
    index_path(root).write_bytes(b"damaged" * 1000)

    await session.index()

    assert await session.names("automobile") == ["a.py::car"]


async def test_a_new_process_sees_that_all_is_embedded(session, start, write):
    write({"twice.py": "def same(): ...\n" * 2})
    await session.index()
    assert (await start(embedding_model="small").search("car")).note == ""


async def test_indexing_does_not_spend_the_questions_budget(session):
    await session.index()
    assert session.gateway.usage.calls == 1


async def test_indexing_keeps_to_a_limit_that_the_user_set(endpoint, start, write):
    write({"a.py": "".join(f"def f{number}(): ...\n" for number in range(100))})

    await start(embedding_model="small", budget={"calls": 2}).index()

    assert sum("def" in text for text in endpoint.embedded) == 32


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (HttpFault(404, "no"), "correct `embedding_model`"),
        (HttpFault.saying(401, "no"), "needs a key"),
        (HttpFault(200, {"data": []}), "gave no embeddings"),
        (HttpFault(200, {"data": [{"embedding": "AAAA"}]}), "gave no embeddings"),
        (HTML_PAGE, "an HTML page"),
        (Drop(), "closed the connection"),
    ],
)
async def test_a_failing_endpoint_leaves_keywords_and_is_left_alone(session, endpoint, fault, said):
    endpoint.embedding = fault

    found = await session.search("car")
    await session.retriever.settled()
    asked = len(endpoint.received)

    assert [passage.name for passage in found.passages] == ["car"]
    assert "keywords only" in found.note and said in found.note
    assert await session.search("car") == found
    assert await session.embed("car") is None
    assert len(endpoint.received) == asked


async def test_embed_gives_unit_vectors_in_order(session):
    vectors = await session.embed("car car", "boat", "automobile")

    assert vectors.model == "small"
    assert (vectors.rows @ vectors.rows[0]).tolist() == pytest.approx([1, 0, 1])
    assert len((await session.embed()).rows) == 0


async def test_turning_it_off_sends_no_more(session, write, endpoint):
    await session.index()
    session.retriever.configure(load_user_settings(flags={"embedding_model": "off"}))
    endpoint.embedded.clear()
    write({"c.py": "def pear(): ...\n"})

    await session.index()

    assert await session.embed("car") is None
    assert endpoint.embedded == []


async def test_a_named_model_needs_an_endpoint(start):
    assert "there is no endpoint" in (await start(embedding_model="small").search("car")).note


async def test_a_failed_download_is_not_tried_by_the_next_command(
    endpoint, start, write, monkeypatch
):
    monkeypatch.delenv("TECHLEAD_EMBEDDING_MODEL")
    monkeypatch.setenv("HF_ENDPOINT", endpoint.origin)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    write(FILES)
    first, second = start(), start()

    assert "being downloaded" in (await first.search("car")).note
    await first.retriever.settled()
    found = await second.search("car")

    assert [passage.name for passage in found.passages] == ["car"]
    assert "could not be downloaded" in found.note
    assert (len(first.host.notices), second.host.notices) == (1, [])


def test_meaning_counts_for_little_while_little_is_embedded():
    a, b, c = (Hit("a.py", key, "", 0) for key in range(3))

    assert fused([a, b], [c, b], embedded=1)[0] == b
    assert fused([a, b], [c], embedded=0.1) == [a, b, c]
