"""An evaluator that takes one scalar at a time, as a reference for the vectorised one."""

import itertools

import numpy as np

from dualderive.expr import Call, Entry, Group, Index
from dualderive.expr.ranges import shape
from dualderive.functions import function_of

# Every index in these tests stays within this range.
CANDIDATES = range(-1, 12)


class ByLoops:
    def __init__(self, instance, point):
        self.instance, self.point, self.tables = instance, point, {}

    def family(self, family):
        rows = self.instance.members(family.domain).tolist()
        return np.array([self.expr(family.body, dict(zip(family.domain.indices, row, strict=True))) for row in rows])

    def members(self, domain, env):
        if not domain.indices:
            return [env] if all(self.holds(guard, env) for guard in domain.guards) else []
        found = [env]
        for count, index in enumerate(domain.indices, 1):
            guards = [g for g in domain.guards if g.free.isdisjoint(domain.indices[count:])]
            longer = ({**own, index: value} for own, value in itertools.product(found, CANDIDATES))
            found = [own for own in longer if all(self.holds(guard, own) for guard in guards)]
        return found

    def holds(self, guard, env):
        if guard.kind == "or":
            return any(all(self.holds(own, env) for own in branch) for branch in guard.branches)
        try:
            parts = [self.expr(part, env) for part in guard.parts]
        except KeyError:
            return False
        if guard.symbol:
            return (parts in self.instance.value(guard.symbol).tolist()) == (guard.kind == "in")
        return {">=": parts[0] >= 0, ">": parts[0] > 0, "==": parts[0] == 0, "!=": parts[0] != 0}[guard.kind]

    def expr(self, expr, env):
        return sum(
            float(product.coefficient) * np.prod([self.atom(a, own) ** float(e) for a, e in product.factors.items()])
            for product in expr.products()
            for own in self.members(product.domain, env)
        )

    def atom(self, atom, env):
        if isinstance(atom, Index):
            return float(env[atom])
        if isinstance(atom, Group):
            return self.expr(atom.inner, env)
        place = tuple(round(self.expr(part, env)) for part in atom.place)
        if isinstance(atom, Entry):
            return self.entry(atom.symbol, place)
        assert isinstance(atom, Call)
        function = function_of(atom)
        slots = itertools.chain(function.slots, itertools.repeat(function.slots[-1]))
        arguments = [self.argument(array, slot, env) for array, slot in zip(atom.arguments, slots, strict=False)]
        scale = 1 if atom.scale is None else self.expr(atom.scale, env)
        value = scale * function.evaluate(arguments[0] / scale, *arguments[1:])
        return float(value[tuple(k - 1 for k in place)] if place else value)

    def entry(self, symbol, place):
        if symbol.definition is not None:
            return self.expr(symbol.definition, dict(zip(symbol.domain.indices, place, strict=True)))
        if symbol not in self.tables:
            values = np.ravel(self.point[symbol] if symbol in self.point else self.instance.value(symbol))
            self.tables[symbol] = dict(
                zip(map(tuple, self.instance.members(symbol.domain).tolist()), values, strict=True)
            )
        return float(self.tables[symbol][place])

    def argument(self, array, slot, env):
        domain, body = array.open()
        values = np.array([self.expr(body, own) for own in self.members(domain, env)], float)
        if slot in ("list", "vector"):
            return values
        return values.reshape([round(self.expr(size, env)) for size in shape(domain)])
