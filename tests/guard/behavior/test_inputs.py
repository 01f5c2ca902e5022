import pytest

from techlead.guard.checks.behavior.probe.edits import mutate, shrink
from techlead.guard.checks.behavior.probe.generate import Generator
from techlead.guard.checks.behavior.probe.shapes import FLOAT, INT, NONE, STR, conforms, of, slot
from techlead.guard.checks.behavior.probe.values import MISSING, parse, render

SHAPES = [
    of("dict", STR, INT),
    of("list", of("dict", INT, of("list", STR))),
    of("record", slot("key", "a", of("set", INT)), slot("key", "b", of("row", FLOAT), True)),
    of("tuple", of("union", STR, NONE), of("list", of("list", INT))),
]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.kind)
def test_inputs_have_their_shape_and_stay_python_when_varied(shape):
    generator = Generator([7, "-"])
    for _ in range(200):
        generator.begin()
        value = generator.value(shape)
        assert conforms(value, shape)
        varied = mutate(value, generator)
        read_back = parse(render(varied), str)
        assert read_back != MISSING
        assert conforms(read_back, shape) == conforms(varied, shape)


def test_shrinking_keeps_values_equal_that_have_to_be():
    def has_twins(value):
        return len(set(value.items)) < len(value.items)

    assert render(shrink(parse("[5, 731, -2, 731]", str), has_twins)) == "[0, 0]"
