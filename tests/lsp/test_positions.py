"""LSP positions in each encoding, and minimal text edits."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from lsprotocol import converters, types

from techlead.lsp.positions import PositionCodec, TextPositions
from techlead.lsp.text_edits import text_edits
from tests.support.lsp_client import edited

# Each width of character, each line end, and the characters that only look like line ends.
PIECES = ["a", "b", " ", "é", "中", "😀", "😁", "\n", "\r\n", "\r", "\f", "\x85", "\u2028"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
codecs = st.sampled_from(PositionCodec)
as_json = converters.get_converter().unstructure


@pytest.mark.parametrize(("name", "column"), [("utf-8", 10), ("utf-16", 5), ("utf-32", 4)])
def test_columns_count_in_the_encodings_units(name, column):
    positions = TextPositions("\f\u2028\r\naé中😀z", PositionCodec(name))
    assert positions.position(8) == types.Position(1, column)


@given(texts, codecs)
def test_every_offset_survives_the_round_trip(text, codec):
    positions = TextPositions(text, codec)
    offsets = [i for i in range(len(text) + 1) if i == 0 or text[i - 1 : i + 1] != "\r\n"]
    assert [positions.offset(positions.position(i)) for i in offsets] == offsets


@given(texts, codecs, st.integers(0, 30), st.integers(0, 120))
def test_any_position_lands_at_or_before_itself(text, codec, line, column):
    positions = TextPositions(text, codec)
    offset = positions.offset(types.Position(line, column))
    assert positions.position(offset) <= types.Position(line, column)
    assert offset == 0 or text[offset - 1 : offset + 1] != "\r\n"


def test_half_a_surrogate_pair_has_a_width():
    assert [codec.width("\ud83d") for codec in PositionCodec] == [3, 1, 1]


@given(texts, texts, texts, texts, codecs)
@example("", "a\r\n", "a\n", "", PositionCodec.UTF16)
@example("", "a\r\n", "a\r", "", PositionCodec.UTF16)
@example("", "😀", "😁", "", PositionCodec.UTF16)
def test_edits_turn_one_text_into_the_other(head, old, new, tail, codec):
    before, after = head + old + tail, head + new + tail
    edits = text_edits(before, after, codec)
    assert edited(before, [as_json(edit) for edit in edits], codec.value) == after
    assert bool(edits) == (before != after)


def test_edits_hold_only_the_characters_that_differ():
    edits = text_edits(
        "a = 1 + 2\r\nb = 3 + 4\r\n", "a = 1 * 2\r\nb = 3 - 4\r\n", PositionCodec.UTF8
    )
    assert [(str(edit.range), edit.new_text) for edit in edits] == [
        ("0:6-0:7", "*"),
        ("1:6-1:7", "-"),
    ]
