"""The identities that the kernel trusts hold on numbers."""

import pytest
from functions.samples import for_each

from dualderive.expr import ZERO, Domain, Family
from dualderive.functions.calculus import definitions
from dualderive.kernel.identities import Form, normal
from dualderive.kernel.known import Known
from dualderive.model import Problem
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.instance import Instance


def value(expr, point):
    return evaluate(Family(Domain(), expr), Instance(Problem("minimize", ZERO, ()), {}), point).item()


def variants(sample):
    """The call; with its first argument scaled; and its perspective."""
    call = sample.call
    scaled = call.with_arguments((call.arguments[0].map(lambda entry: entry * 6 / 5), *call.arguments[1:]))
    return [call, scaled, *[scaled.with_scale(ZERO + 3)] * bool(sample.shape)]


@for_each(lambda sample: not sample.function.matrix_valued)
@pytest.mark.parametrize("form", [Form.DEFINED, Form.WRITTEN])
def test_a_call_equals_its_normal_form(sample, form):
    for call in variants(sample):
        unfolded = normal(call.expr, Known(), form)
        for point in sample.points(3):
            assert value(unfolded, point) == pytest.approx(value(call.expr, point))


@for_each(lambda sample: list(definitions.pieces(sample.call)))
def test_it_is_the_greatest_of_its_pieces(sample):
    instance = Instance(Problem("minimize", ZERO, ()), {})
    for point in sample.points():
        entries = (evaluate(Family(*piece.open()), instance, point) for piece in definitions.pieces(sample.call))
        assert max(own.max() for own in entries) == pytest.approx(sample.at(point))


@for_each(lambda sample: definitions.ignores_sign(sample.call))
def test_it_ignores_the_sign(sample):
    for point in sample.points():
        assert sample.at(sample.scaled(point, -1)) == pytest.approx(sample.at(point))
