"""Random slips in a derivation's records: a sign, a factor, a shifted index, a dropped guard, term or constraint."""

from dataclasses import replace
from fractions import Fraction

from dualderive import explain, kernel
from dualderive.expr import Array, Call, Domain, Entry, Kind, Product, total
from dualderive.expr.linear import inline, replace_symbols
from dualderive.parse import parse_problem
from dualderive.render.problem_file import problem_yaml


def derived(text, **options):
    return explain.derive(parse_problem(text), **options)


def checked(derivation):
    printed = parse_problem(problem_yaml(derivation.dual, derivation.primal), inherit=derivation.primal)
    return kernel.check_derivation(derivation, printed)


def slipped(expr, random):
    products = list(inline(expr).products())
    if not products:
        return expr + 1
    product = products.pop(random.randrange(len(products)))
    return total(own.close() for own in products) + _slipped_product(product, random)


def _slipped_product(product, random):
    slip, atom = random.randrange(8), random.choice([*product.factors, None])
    if slip < 3 and isinstance(atom, Call):
        arguments = list(atom.arguments)
        axes, body = arguments[slot := random.randrange(len(arguments))].open()
        arguments[slot] = Array.of(slipped(body, random), axes)
        return product.domain.sum(product.without(atom).body * atom.with_arguments(arguments).expr)
    if slip == 3 and isinstance(atom, Entry) and atom.place:
        place = random.choice([(atom.place[0] + 1, *atom.place[1:]), atom.place[::-1]])
        return product.domain.sum(product.without(atom).body * atom.symbol.at(*place))
    if slip == 4 and atom is not None and not atom.unknown:
        return product.without(atom).close()
    if slip == 5 and product.guards:
        return Product(
            product.coefficient, product.indices, _slipped_guards(product.domain, random), product.factors
        ).close()
    return product.close() * random.choice([-1, -1, 0, 2, Fraction(1, 2)])


def _slipped_guards(domain, random):
    """One is dropped if its index keeps a range, and else tightened."""
    guards = list(domain.guards)
    guard = guards.pop(random.randrange(len(guards)))
    needed = guard.kind == ">=" and not guard.free.isdisjoint(domain.indices)
    return (
        (*guards, guard.map(lambda room: room - 1))
        if needed
        else tuple(guards)
        if guard.kind != "in"
        else domain.guards
    )


def slipped_problem(problem, random):
    slip, constraints = random.randrange(9), list(problem.constraints)
    if slip < 2 and problem.variables:
        old = random.choice(problem.variables)
        new = old.with_kind(random.choice([replace(old.kind, signs=signs) for signs in ((), (1,), (-1,))] + [Kind()]))
        variables = tuple(new if own is old else own for own in problem.variables)
        return (
            replace(problem.map(lambda e: replace_symbols(inline(e), {old: new.entry})), variables=variables),
            old,
            new,
        )
    if slip < 5 or not constraints:
        return replace(problem, objective=slipped(problem.objective, random), written=None), None, None
    old = constraints[position := random.randrange(len(constraints))]
    options = [[], [replace(old, left=slipped(old.left, random))], [replace(old, right=slipped(old.right, random))]]
    options += [[replace(old, relation=relation)] for relation in ("<=", ">=", "==") if old.entrywise]
    if old.domain.guards and old.entrywise:
        options.append([replace(old, domain=Domain(old.domain.indices, _slipped_guards(old.domain, random)))])
    constraints[position : position + 1] = [replace(own, written=None) for own in random.choice(options)]
    return replace(problem, constraints=tuple(constraints)), None, None


def with_a_wrong_step(derivation, random):
    """The derivation up to some step, whose result has a slip and is given out as the dual."""
    rewrites = list(derivation.rewrites)
    first = sum(own.after.sense == derivation.primal.sense for own in rewrites)
    if (last := random.randrange(first - 1, len(rewrites))) < first:
        wrong, _, _ = slipped_problem(derivation.dual_function, random)
        return replace(derivation, rewrites=tuple(rewrites[:first]), dual_function=wrong, dual=wrong)
    step = rewrites[last]
    wrong, old, new = slipped_problem(step.after, random)
    if old is not None:
        back = {own: replace_symbols(value, {old: new.entry}) for own, value in step.old_in_new.items()}
        back = {old: new.entry, **back} if old in step.before.variables else back
        step = replace(step, old_in_new=back, new_in_old={**step.new_in_old, new: step.new_in_old.get(old, old.entry)})
    wrong = replace(wrong, constraints=tuple(own.closed for own in wrong.constraints))
    return replace(derivation, rewrites=(*rewrites[:last], replace(step, after=wrong)), dual=wrong)
