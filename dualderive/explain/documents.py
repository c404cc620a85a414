"""Arranges the steps of one or more problems: as notes, as exercises or their solutions, or side by side."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath
from string import ascii_lowercase

from dualderive.errors import Unfinished
from dualderive.model import Detail, Step
from dualderive.model.notes import Chapter, Display, Program, SideBySide, say, shown

# Each section by its name in `--sections`, with what an exercise asks for it.
SECTIONS = {
    "theory": "",
    "primal": "",
    "new-variables": "",
    "lagrangian": "Write down the Lagrangian.",
    "dual-function": "Find the dual function.",
    "simplifying": "",
    "dual": "State the dual problem, as simply as you can.",
    "strong-duality": "What can be said about the duality gap?",
    "kkt": "Write down the KKT conditions. Are they necessary? Are they sufficient?",
    "recovery": "Recover what you can of the primal optimum from the dual's.",
    "gap": "Write the duality gap at a feasible pair as a sum of nonnegative terms.",
    "sensitivity": "How does the optimal value change with the right-hand sides of the constraints?",
    "answer": "Solve the problem.",
}
# Those of a reformulation, and of a decomposition without their numbers.
_QUESTIONS = SECTIONS | {
    "follower": "Replace the follower's problem by its optimality conditions.",
    "worst-cases": "Take the worst cases, to get the robust counterpart.",
    "inner-problems": "Remove the inner problems.",
    "reformulation": "State the problem on one level.",
    "subproblem": "State the subproblem and its dual.",
    "optimality-cuts": "Derive the optimality cuts.",
    "feasibility-cuts": "Derive the feasibility cuts, if any are needed.",
    "master-problem": "State the master problem.",
    "subgradient": "Give a subgradient of the dual function.",
    "dantzig-wolfe-master": "State the Dantzig-Wolfe master problem.",
    "pricing": "State the pricing problem.",
}
_SHORT_NAMES = {
    "primal-problem": "primal",
    "dual-problem": "dual",
    "kkt-conditions": "kkt",
    "recovering-the-primal": "recovery",
    "duality-gap": "gap",
}
# The dual belongs to the problem as it is rewritten, so the exercise says how.
_GIVEN = ("problem", "primal", "a-convex-form", "new-variables", "projection")


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def section_of(step: Step) -> str:
    name = re.sub(r"(-of-subproblem|(?<=^subproblem))-\d+$", "", _slug(step.section).removeprefix("the-"))
    return _SHORT_NAMES.get(name, name)


def chapters(
    parts: Sequence[Chapter], layout: str, sections: Collection[str], detail: Detail, numbered: bool
) -> list[Chapter]:
    """The theory runs through the notes of a lone problem. Otherwise it comes first, or is left out."""
    teaches, several = layout in ("notes", "slides"), len(parts) > 1
    woven = teaches and not several and not sections
    found = []
    for number, part in enumerate(parts, 1):
        steps = [step for step in part.steps if woven or not step.general]
        if layout in ("exercises", "solutions"):
            chosen = _chosen(steps, sections and {*sections, *_GIVEN}, detail)
            title = ". ".join(filter(None, (f"Exercise {number}", part.title)))
            found.append(replace(part, title=title, shown=list((_set if layout == "exercises" else _lettered)(chosen))))
        else:
            chosen = [_side_by_side(part)] if layout == "side-by-side" else []
            chosen += _chosen(steps, sections, detail) if teaches or sections else []
            found.append(replace(part, title=part.title or (f"Problem {number}" if several else ""), shown=chosen))
    if "theory" in sections or (teaches and several and not sections and detail >= Detail.FULL):
        from dualderive.explain.theory import theory

        found.insert(0, theory())
    found = [own for own in found if own.shown]
    if not found and not sections:
        raise Unfinished(f"there is nothing to show in the {layout} layout", hint="choose another layout")
    if not found:
        raise Unfinished(f"there is nothing to say under {', '.join(sections)}", hint="choose other sections")
    return list(_named(found)) if numbered else found


def _chosen(steps: Sequence[Step], sections: Collection[str], detail: Detail) -> list[Step]:
    if sections:
        steps = [replace(own, detail=min(own.detail, Detail.FULL)) for own in steps if section_of(own) in sections]
    return list(shown(steps, detail))


def _letters(steps: Sequence[Step]) -> dict[str, str]:
    asked = dict.fromkeys(name for name in map(section_of, steps) if _QUESTIONS.get(name))
    return {name: f"({letter})" for name, letter in zip(asked, ascii_lowercase, strict=False)}


def _set(steps: Sequence[Step]) -> Iterator[Step]:
    """The problem as it stands before the first question, and a question for each section of its solution."""
    letters = _letters(steps)
    before = takewhile(lambda step: section_of(step) not in letters, steps)
    for position, step in enumerate(step for step in before if section_of(step) in _GIVEN):
        is_bare = step.rule in ("problem", "primal") and isinstance(step.blocks[0], Program)
        opening = (say("On one level it is" if position else "Consider the problem"),) * is_bare
        yield replace(step, section="", blocks=(*opening, *step.blocks))
    stated = any(isinstance(block, Display) for step in steps if section_of(step) == "kkt" for block in step.blocks)
    questions = _QUESTIONS if stated else _QUESTIONS | {"kkt": "Do the KKT conditions apply?"}
    for name, letter in letters.items():
        yield Step("", "question", (say(f"{letter} {questions[name]}"),))


def _lettered(steps: Sequence[Step]) -> Iterator[Step]:
    letters = _letters(steps)
    for step in steps:
        yield replace(step, section=f"{letters.get(section_of(step), '')} {step.section}".strip())


def _side_by_side(part: Chapter) -> Step:
    primal, dual = (
        [block for step in part.steps if step.rule == rule for block in step.blocks if isinstance(block, Program)]
        for rule in ("primal", "dual")
    )
    if not primal or not dual:
        raise Unfinished("there is no dual problem to set beside this one", part.problem.span, "choose another layout")
    return Step("", "primal and dual", (SideBySide(primal[0], dual[-1]),))


def _named(parts: Sequence[Chapter]) -> Iterator[Chapter]:
    """By their files, since a label should outlast a change of title or of order."""
    used = Counter[str]()
    for part in parts:
        file = part.problem.span.file if part.problem.span else "<"
        name = _slug(part.problem.title if file.startswith("<") else PurePath(file).stem) or "problem"
        used[name] += 1
        yield replace(part, name=name + f"-{used[name]}" * (used[name] > 1))
