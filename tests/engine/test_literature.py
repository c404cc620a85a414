"""Problems from the literature: the printed dual is as pinned, has the expected variables, and checks out."""

import pytest
from engine.pins import LITERATURE, PINS, printed

import dualderive


@pytest.mark.parametrize("name", LITERATURE)
def test_dual(name):
    problem = dict(LITERATURE[name])
    expected = problem.pop("expect")
    derivation = dualderive.derive(problem)
    assert printed(derivation) == PINS[name]
    notes = " ".join(derivation.text().split())
    if "subproblems" in expected:
        assert derivation.obstacle is None and "subproblem" in notes
        return
    if "stuck" in expected:
        assert expected["stuck"] in derivation.obstacle.message
        assert "What remains is" in notes
        return
    read_back = dualderive.loads(derivation.yaml())
    assert sorted(v.name for v in read_back.model.variables) == sorted(expected["dual_variables"].split())
    assert derivation.convex or "bound on its optimum" in " ".join(derivation.text("dual").split())
    allowed = {"strong", "weak"} if expected.get("bound") else {"strong"}
    assert dualderive.verify(derivation, samples=1).verdict in allowed
