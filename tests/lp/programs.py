"""Small random linear programs: as a problem file, and as arrays for an oracle."""

import random
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

SIGNS = {"real": (None, None), "nonnegative": (0, None), "nonpositive": (None, 0)}


@dataclass
class Sample:
    text: str
    sense: int
    costs: list
    offset: int
    rows: list  # of weights, a relation and a bound
    kinds: list

    def optimum(self):
        return optimum(self.sense, self.costs, self.offset, self.rows, [SIGNS[kind] for kind in self.kinds])


def optimum(sense, costs, offset, rows, bounds):
    """±inf if it is unbounded, None if it is infeasible. A spare variable keeps the arrays from being empty."""
    turned = [(np.array([*weights, 0, bound], float) * (-1 if r == ">=" else 1), r) for weights, r, bound in rows]
    empty = [np.zeros(len(costs) + 2)]
    upper, equal = (np.array([row for row, r in turned if (r == "==") == kind] or empty) for kind in (False, True))
    region = upper[:, :-1], upper[:, -1], equal[:, :-1], equal[:, -1], [*bounds, (0, 0)]
    if linprog(np.zeros(len(costs) + 1), *region).status:
        return None
    result = linprog(sense * np.array([*costs, 0], float), *region)
    return -sense * np.inf if result.status else sense * result.fun + offset


def sample(seed):
    rng = random.Random(seed)
    size, as_vector = rng.randint(1, 4), rng.random() < 0.3
    names = [f"x[{j + 1}]" if as_vector else f"x{j + 1}" for j in range(size)]
    kinds = [rng.choice(list(SIGNS))] * size if as_vector else rng.choices(list(SIGNS), k=size)

    def numbers():
        return rng.choices([0, 0, 1, 1, -1, 2, -3, 0.5], k=size)

    def combination(weights):
        return " + ".join(f"({weight})*{name}" for weight, name in zip(weights, names, strict=True))

    rows, lines = [], []
    for i in range(rng.randint(1, 4)):
        weights, relation, bound = numbers(), rng.choice(["<=", ">=", "=="]), rng.randint(-2, 4)
        if rng.random() < 0.35:
            weights, bound = list(np.eye(size, dtype=int)[rng.randrange(size)] * rng.choice([1, 1, -2])), 0
        moved = numbers() if rng.random() < 0.2 else [0] * size
        name = f"row{i}: " * (rng.random() < 0.2)
        lines.append(f"{name}{combination(np.add(weights, moved))} {relation} {bound} + {combination(moved)}")
        rows.append((weights, relation, bound))
    if as_vector and rng.random() < 0.5:
        count, relation = rng.randint(1, size), rng.choice(["<=", ">="])
        lines.append(f"x {relation} 0" if count == size else f"x[i] {relation} 0 for i in 1..{count}")
        rows += [(list(unit), relation, 0) for unit in np.eye(size)[:count]]
    sense, costs, offset = rng.choice([1, -1]), numbers(), rng.choice([0, 0, 7])
    declared = [f"x: {kinds[0]} vector({size})"] if as_vector else map(": ".join, zip(names, kinds, strict=True))
    text = "\n".join(
        [
            "variables:",
            *(f"  {line}" for line in declared),
            f"{'minimize' if sense > 0 else 'maximize'}: {combination(costs)} + {offset}",
            "subject_to:",
            *(f"  - {line}" for line in lines),
        ]
    )
    return Sample(text + "\n", sense, costs, offset, rows, kinds)
