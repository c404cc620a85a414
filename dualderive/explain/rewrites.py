"""What is said of each rule's record. A rule with no entry here changes only the look of a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from dualderive.engine.simplify.constraints import collapsed_terms
from dualderive.explain.phrases import agreeing
from dualderive.expr import ONE, Array, Constraint, Expr, Family, Symbol, unknowns
from dualderive.functions.calculus.sets import total_magnitude
from dualderive.model import Step
from dualderive.model.notes import Block, Display, defined, say
from dualderive.model.rewrite import Rewrite

Told = Iterator[Block]


def blocks_of(rewrite: Rewrite) -> tuple[Block, ...]:
    return tuple(_TELLERS[rewrite.rule](rewrite)) if rewrite.rule in _TELLERS else ()


def simplifying_steps(rewrites: Iterable[Rewrite]) -> Iterator[Step]:
    return (Step("Simplifying", rewrite.rule, blocks) for rewrite in rewrites if (blocks := blocks_of(rewrite)))


def _value(rewrite: Rewrite, variable: Symbol) -> Display:
    return Display((defined(variable, rewrite.old_in_new[variable]),))


def _bounding(rewrite: Rewrite) -> Told:
    for new in rewrite.place:
        yield say(
            "In {} one function stands inside another. The outer one is monotone there, so a new variable {} may "
            "bound the inner one: nothing is gained by leaving slack.",
            new.inside.expr,
            new.constraint.defines,
        )
        yield Display((new.constraint,))


def _naming_arguments(rewrite: Rewrite) -> Told:
    named = rewrite.new_in_old
    told = (
        f"We name the {agreeing(named, 'argument', 'arguments')} {{}}, so that each function has a variable to itself."
    )
    yield say(told, tuple(defined(variable, value) for variable, value in named.items()))


def _reusing(rewrite: Rewrite) -> Told:
    yield say("The constraint {} now reads {}.", rewrite.place, rewrite.stated)


def _partition(rewrite: Rewrite) -> Told:
    yield say("We cut {} into the same parts as its constraint:", rewrite.place[0])
    yield _value(rewrite, rewrite.place[0])


def _true(rewrite: Rewrite) -> Told:
    constraint = rewrite.place
    if constraint.label is not None and constraint.excess.symbols and len(constraint.excess.terms) > 1:
        yield say("The constraint {} always holds.", constraint)


def _declaring(rewrite: Rewrite) -> Told:
    (variable,) = unknowns(rewrite.place)
    if rewrite.old_in_new and not rewrite.new_in_old:
        yield say("{} cannot be on both sides of zero, so at best it is zero.", variable)
    elif any(value == -variable.entry for value in rewrite.new_in_old.values()):
        yield say("We change the sign of {}.", variable)


def _degenerate_constraint(rewrite: Rewrite) -> Told:
    yield say("The constraint {} says no more than", rewrite.place)
    yield Display(rewrite.stated)


def _degenerate_term(rewrite: Rewrite) -> Told:
    terms = tuple(term.call.expr for term in collapsed_terms(rewrite.place, rewrite.before.facts()))
    told = agreeing(terms, "The term {} is 0 where it is finite.", "The terms {} are 0 where they are finite.")
    yield say(told + " That leaves", terms)
    yield Display(rewrite.stated)


def _slack(rewrite: Rewrite) -> Told:
    value = defined(rewrite.place, rewrite.old_in_new[rewrite.place])
    yield say("{} is only a slack, {}, so we drop it and ask for {}.", rewrite.place, value, rewrite.stated)


def _merging(rewrite: Rewrite) -> Told:
    (first, second), ((net, difference),) = rewrite.place, rewrite.new_in_old.items()
    told = "{} and {} matter only through their difference {}"
    if len(rewrite.stated) > 1:
        yield from (say(told + ", whose range is", first, second, defined(net, difference)), Display(rewrite.stated))
    else:
        least = Family(net.domain, total_magnitude(Array.of(net.entry)))
        yield say(told + " and their sum, which is at least {}.", first, second, defined(net, difference), least)


def _substitution(rewrite: Rewrite) -> Told:
    variable = rewrite.place[1]
    yield say("One of the equations gives {}, which we substitute.", defined(variable, rewrite.old_in_new[variable]))


def _known_value(rewrite: Rewrite) -> Told:
    yield say("Since {}, we use that value inside the nonlinear terms.", rewrite.place)


def _cancelling(rewrite: Rewrite) -> Told:
    variable = rewrite.place
    (equation,) = (c for c in rewrite.before.constraints if c.is_equation and variable in c.symbols)
    told = (
        "The equation {} fixes {} up to the matrix's null space, which the quadratic form does not see. So we may take"
    )
    yield from (say(told, equation, variable), _value(rewrite, variable))


def _monotonicity(rewrite: Rewrite) -> Told:
    (variable, direction), before = rewrite.place, rewrite.before
    if variable.kind.semidefinite:
        yield say("{} can only make its one constraint harder to meet, so it is best at zero.", variable)
    elif variable in before.objective.symbols or any(variable in c.symbols for c in before.constraints):
        never = "falls" if direction * before.sign < 0 else "rises"
        why = f"never {never} as {{}} grows" if variable in before.objective.symbols else "does not depend on {}"
        move = "lowering" if direction < 0 else "raising"
        yield say(
            f"The objective {why}, and {move} it breaks no other constraint. So it is best at its bound:", variable
        )
        yield _value(rewrite, variable)


def _budget(rewrite: Rewrite) -> Told:
    yield say("{} only shares out a total, which is possible exactly if", rewrite.place)
    yield Display(rewrite.stated)


def _closed_form(rewrite: Rewrite) -> Told:
    variable, before = rewrite.place, rewrite.before
    held = [constraint for constraint in before.constraints if variable in constraint.symbols]
    if variable not in before.objective.symbols:
        place = "meets the other variables only in one constraint, so we make that as easy to meet as we can"
    elif rewrite.stated:
        place = "stands only in a ball and in a linear term, so it takes all the room that the others leave"
    else:
        place = ("meets the other variables" if held else "stands") + " only in the objective, so we optimise over it"
    yield from (say(f"{{}} {place}:", variable), _value(rewrite, variable))
    if rewrite.stated:
        yield from (say("That leaves"), Display(rewrite.stated))


def _implied(rewrite: Rewrite) -> Told:
    by_domain = rewrite.obligations[-1].condition == "a domain implies it"
    told = "The condition {} is part of a function's domain, so we leave it implicit."
    yield say(told if by_domain else "The other constraints imply {}.", rewrite.place)


def _infeasible(rewrite: Rewrite) -> Told:
    place: Expr | Constraint = rewrite.place
    if isinstance(place, Expr):
        yield say("That leaves the objective no finite value.")
    elif rewrite.obligations[-1].condition == "a constraint always fails":
        yield say("The condition {} never holds.", place)
    else:
        yield say("That leaves one of the conditions with an infinite term.")


def _renaming(rewrite: Rewrite) -> Told:
    yield say("We write {} for {}.", *rewrite.new_in_old, rewrite.place)


def _rescaling(rewrite: Rewrite) -> Told:
    ((old,), (value,)) = rewrite.old_in_new, rewrite.new_in_old.values()
    factor = value.rewrite(lambda node: node.unknown, lambda atom: ONE)
    yield say("We rescale: from here on {} stands for {} times the multiplier of that name above.", old, factor)


def _squares(rewrite: Rewrite) -> Told:
    yield say("We multiply out the squares and collect their terms.")


_TELLERS: dict[str, Callable[[Rewrite], Told]] = {
    "bounding inner functions": _bounding,
    "naming arguments": _naming_arguments,
    "reusing a name": _reusing,
    "partition": _partition,
    "true constraint": _true,
    "declaring a sign": _declaring,
    "degenerate constraint": _degenerate_constraint,
    "degenerate term": _degenerate_term,
    "slack multiplier": _slack,
    "merging a pair": _merging,
    "substitution": _substitution,
    "known value": _known_value,
    "cancelling a matrix": _cancelling,
    "monotonicity": _monotonicity,
    "sharing a budget": _budget,
    "closed form": _closed_form,
    "implied constraint": _implied,
    "infeasible dual": _infeasible,
    "renaming": _renaming,
    "rescaling": _rescaling,
    "collecting squares": _squares,
}
