"""Problems whose text grows with a count, for the tests and the benchmark of long problems."""


def norm_constraints(count):
    data = {f"{name}{k}": shape for k in range(count) for name, shape in (("A", "matrix(m, n)"), ("b", "vector(m)"))}
    return {
        "parameters": {"c": "vector(n)", **data},
        "variables": {"x": "vector(n)"},
        "minimize": "c' * x",
        "subject_to": [f"norm(A{k} * x - b{k}) <= 1" for k in range(count)],
    }


def chain(count):
    return {
        "parameters": {"A, B": "matrix(n, n)", "x0": "vector(n)"},
        "variables": {f"u{k}": "vector(n)" for k in range(count)},
        "where": {f"x{k + 1}": f"A * x{k} + B * u{k}" for k in range(count)},
        "minimize": " + ".join([f"norm(x{count})^2", *(f"norm(u{k})^2" for k in range(count))]),
    }


def linked_terms(count, function="exp"):
    """Its dual has a cycle of equations, which substitution would fill with factorials."""
    return {
        "variables": {f"x{k}": "scalar" for k in range(count)},
        "minimize": " + ".join(f"{function}(x{k} - {k + 1}*x{(k + 1) % count} - 1)" for k in range(count)),
        "subject_to": [" + ".join(f"x{k}" for k in range(count)) + " == 1"],
    }


def quadratic_constraints(count):
    shapes = ("P", "psd matrix(n, n)"), ("q", "vector(n)")
    return {
        "parameters": {f"{name}{k}": shape for k in range(count) for name, shape in shapes},
        "variables": {"x": "vector(n)"},
        "minimize": "sum_squares(x)",
        "subject_to": [f"x' * P{k} * x + q{k}' * x <= 1" for k in range(count)],
    }


def matrix_product(count):
    return {
        "parameters": {"A": "symmetric matrix(n, n)", "b": "vector(n)"},
        "variables": {"x": "vector(n)"},
        "minimize": f"norm({'A * ' * count}x - b)^2 + norm(x)^2",
        "subject_to": ["sum(x) == 1"],
    }
