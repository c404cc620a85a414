"""Writes a maximum as a minimum of the same value: by duality where it is concave, and else by taking it apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from dualderive.analysis import normal_form
from dualderive.analysis.curvature import flaws, wanted_curvature
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Family, total
from dualderive.expr.arrays import delta
from dualderive.expr.complex import imaginary_part
from dualderive.expr.linear import replace_symbols
from dualderive.functions import CONCAVE, CONVEX, function_of, simplified
from dualderive.functions.calculus import sets
from dualderive.inner import lemmas
from dualderive.inner.exchange import Setting, by_duality, centred, opposite
from dualderive.inner.polarity import bounds_among, monotonicity
from dualderive.inner.records import Argument, Rule
from dualderive.inner.slices import is_entrywise, narrowed, parts, separated, sliced
from dualderive.model import Problem
from dualderive.prove import Facts

_MOST_KINKS = 3  # each doubles the result


class NoRule(Exception):
    def __init__(self, problem: Problem, family: Domain) -> None:
        self.problem, self.family = problem, family


def supremum(problem: Problem, family: Domain, setting: Setting) -> Problem:
    """Of a maximisation in normal form, for each member of the family. Raises `NoRule`."""
    facts = setting.facts(family)
    found = [Problem("minimize", problem.objective.where(lambda term: not term.unknown))]
    for whole in parts(problem):
        touched = centred(narrowed(sliced(whole, family, facts), family, facts), facts)
        found.append(Problem("minimize", touched.objective.where(lambda term: not term.unknown)))
        found += [_of_part(part, family, setting) for part in parts(touched)]
    return together(total(own.objective for own in found), found)


def together(objective: Expr, problems: Iterable[Problem]) -> Problem:
    """Minimises the objective over the variables of them all."""
    problems = list(problems)
    variables = tuple(variable for own in problems for variable in own.variables)
    return Problem("minimize", objective, variables, tuple(c for own in problems for c in own.constraints))


def _of_part(problem: Problem, family: Domain, setting: Setting) -> Problem:
    facts = setting.facts(family)
    concave = not any(flaws(problem.objective, CONCAVE, facts))
    convex_set = not any(
        any(flaws(own.excess, wanted_curvature(own), facts.given(own.domain.guards))) for own in problem.constraints
    )
    if concave and convex_set and (dual := by_duality(problem, family, setting)) is not None:
        return dual
    for rule, apply in _RULES:
        told, assumed, namer = len(setting.arguments), len(setting.assumed), setting.namer.copy()
        try:
            found = apply(problem, family, setting)
        except NoRule:
            found = None
        if found is not None:
            before, after = (opposite(own) if setting.turned else own for own in (problem, found))
            setting.arguments.append(Argument(rule, family, before, after))
            return found
        del setting.arguments[told:], setting.assumed[assumed:]
        setting.namer = namer
    if not (concave and convex_set) and (dual := by_duality(problem, family, setting)) is not None:
        return dual
    raise NoRule(problem, family)


def _each(problem: Problem, value: Family, family: Domain, setting: Setting) -> Problem:
    """The supremum of each entry of a value over the problem's set."""
    around = family * value.domain.with_rank(0)
    objective = normal_form(value.body, setting.facts(around))
    return supremum(replace(problem, objective=objective), around, setting).spread(value.domain.with_rank(0))


def _term_by_term(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """max Σ f_k(u_k) = Σ max f_k(u_k), where the u_k do not constrain each other."""
    facts = setting.facts(family)
    if (found := separated(problem, facts)) is None:
        return None
    along, term = found
    if (
        sliced(replace(problem, objective=term), family * along, facts.given(along.guards)).variables
        == problem.variables
    ):
        return None
    each = _each(problem, Family(along, term), family, setting)
    return replace(each, objective=along.sum(each.objective))


def pieces(call: Call, facts: Facts) -> list[Family] | None:
    """The expressions that it is the greatest of, or if it is concave the least."""
    function = function_of(call)
    opened = [argument.open() for argument in call.arguments]
    if call.scale is not None or (function.even and not all(facts.nonempty(axes) for axes, _ in opened)):
        return None
    if any(imaginary_part(body) for _, body in opened):
        return None
    if function.signs:
        return [Family(axes, sign * body) for axes, body in opened for sign in function.signs]
    if not function.has_one_kink:
        return None
    return [Family(Domain(), side * simplified(function(side * ONE), facts) * opened[0][1]) for side in (1, -1)]


def _piece_by_piece(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """max over u of max over k = max over k of max over u."""
    facts = setting.facts(family)
    terms = occurrences(problem.objective, facts)[0]
    kinks = [(term, own) for term in terms if _opens_upwards(term, facts) and (own := pieces(term.call, facts))]
    if not kinks or len(kinks) > _MOST_KINKS:
        return None
    term, found = kinks[0]
    rest = problem.objective - term.expr
    outside = ONE if rest or function_of(term.call).shape < 0 else term.weight
    values = [Family(piece.domain, (term.weight if outside is ONE else ONE) * piece.body + rest) for piece in found]
    worst = _greatest([(own.domain, _each(problem, own, family, setting)) for own in values], family, setting)
    return replace(worst, objective=outside * worst.objective)


def _opens_upwards(term: Occurrence, facts: Facts) -> bool:
    weight = function_of(term.call).shape * term.weight
    return term.domain == Domain() and not weight.unknown and facts.nonnegative(weight)


def _greatest(found: Sequence[tuple[Domain, Problem]], family: Domain, setting: Setting) -> Problem:
    """Of some minima, each for every index tuple of its domain. max(c + a, c - a) is c + |a|."""
    values = [sets.greatest(Array.of(own.objective, axes)) if axes.indices else own.objective for axes, own in found]
    value = sets.greatest(values) if values[1:] else values[0]
    if len(found) == 2 and not any(own.variables for _, own in found) and len({len(a.indices) for a, _ in found}) == 1:
        (axes, first), (others, second) = found
        moved = second.objective.substitute(dict(zip(others.indices, axes.entries, strict=True)))
        half = (first.objective - moved) / 2
        same_axes = Array.of(ONE, axes) == Array.of(ONE, others)
        if moved and same_axes and is_affine(setting.outside(half, family * axes)):
            value = first.objective - half + sets.total_magnitude(Array.of(half))
            value = sets.greatest(Array.of(value, axes)) if axes.indices else value
    return together(value, (own for _, own in found))


def _inside_a_function(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """max f(g(u)) = f(max g(u)) for a rising f, and f(max |g(u)|) for an even one. So too for independent entries."""
    facts = setting.facts(family)
    terms, rest = occurrences(problem.objective, facts)
    if rest or len(terms) != 1 or terms[0].domain != Domain() or terms[0].weight.unknown:
        return None
    (term,) = terms
    call, function, sign = term.call, function_of(term.call), facts.sign(term.weight)
    axes, body = call.arguments[0].open()
    others = [*(argument.unknown for argument in call.arguments[1:]), call.scale is not None and call.scale.unknown]
    if any(others) or not is_entrywise(replace(problem, objective=body), axes):
        return None
    if direction := sign * monotonicity(call, 0, facts.assuming(bounds_among(problem.constraints))):
        each = _each(problem, Family(axes, direction * body), family, setting)
        worst = direction * each.objective
    elif function.even and sign > 0 and not function.has_one_kink:
        each = _each(problem, Family(axes, sets.total_magnitude(Array.of(body))), family, setting)
        worst = each.objective
    else:
        return None
    if function.even:
        worst = sets.part_on_side(worst, sign * direction or 1)
    return replace(each, objective=term.weight * call.with_first(Array.of(worst, axes)).expr)


def vertices(problem: Problem, facts: Facts) -> list[tuple[Domain, Expr]] | None:
    """Of an interval, a simplex or a ball of the 1-norm: families of values, at the variable's own indices."""
    if (known := lemmas.region(problem, facts)) is None or known.variable.kind.complex:
        return None
    domain = known.variable.domain
    if known.size is None:
        return [(Domain(), end) for end in known.box] if known.box and not domain.indices else None
    corner = domain.fresh().with_rank(0)
    unit = known.size
    for own, other in zip(domain.entries, corner.entries, strict=True):
        unit *= delta(own, other)
    if known.norm is not None:
        is_diamond = known.norm.expr == sets.total_magnitude(known.norm.arguments[0]) or not domain.indices
        fits = is_diamond and facts.nonempty(domain) and function_of(known.norm).even
        return [(corner, known.centre + side * unit) for side in (1, -1)] if fits else None
    return None if known.upper is not None else [(corner, unit), *[(Domain(), ZERO)] * (not known.exact)]


def _at_vertices(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """A convex function on a polytope is greatest at a vertex."""
    facts = setting.facts(family)
    if any(flaws(problem.objective, CONVEX, facts)) or (corners := vertices(problem, facts)) is None:
        return None
    values = [(axes, replace_symbols(problem.objective, {problem.variables[0]: point})) for axes, point in corners]
    found = [(axes, Problem("minimize", facts.given(axes.guards).prune(value))) for axes, value in values]
    return _greatest(found, family, setting)


def throughout(problem: Problem, axes: Domain, family: Domain, setting: Setting) -> Problem:
    """The constraints under which a matrix is semidefinite all over the set. The objective is its entry at the axes."""
    facts = setting.facts(family)
    touched = list(parts(whole := sliced(problem, family, facts)))
    whole = replace(touched[0], objective=whole.objective) if len(touched) == 1 else whole
    rule: Rule = "vertices"
    if is_affine(whole.objective) and (corners := vertices(whole, facts)) is not None:
        values = ((over, replace_symbols(whole.objective, {whole.variables[0]: point})) for over, point in corners)
        constraints = tuple(Constraint(over * axes, value, ">>", ZERO) for over, value in values)
        found = Problem("minimize", ZERO, (), constraints)
    elif (robust := lemmas.petersen(whole, axes, family, setting)) is not None:
        rule, found = "Petersen's lemma", robust
    else:
        raise NoRule(whole, family)
    setting.arguments.append(Argument(rule, family, whole, found))
    return found


_RULES: tuple[tuple[Rule, Callable[[Problem, Domain, Setting], Problem | None]], ...] = (
    ("farthest point", lemmas.farthest_point),
    ("separation", _term_by_term),
    ("pieces", _piece_by_piece),
    ("monotonicity", _inside_a_function),
    ("vertices", _at_vertices),
    ("S-lemma", lemmas.s_lemma),
)
