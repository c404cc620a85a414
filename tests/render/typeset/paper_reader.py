"""Reads printed mathematics back as a careful person would, and gives its value.

It knows nothing of the printer. Σ and a bare `log` take all the factors after them, and `a/b c` is refused as
ambiguous, so a missing bracket changes the value or fails.
"""

import re

import numpy as np

SIZE = 3
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼ", "0123456789+-=ij")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿᵀ", "0123456789+-()n⊤")
_LATEX = {
    r"\\(?:big+[lr]|left|right)|\\[, ]|\\thinspace|\\nolimits": " ",
    r"\\[lr]?Vert|\\\|": "‖",
    r"\\[lr]?vert": "|",
    r"\\(?:\{|lbrace)": "⟮",
    r"\\(?:\}|rbrace)": "⟯",
    r"\\(?:mathbf\{1\})": "O",
    r"\\tfrac": "frac",
    r"\\cdot": "·",
    r"\\circ": "∘",
    r"\\oslash": "⊘",
    r"\\top": "⊤",
    r"\\sum": "Σ",
    r"\\sqrt": "√",
    r"\\infty": "∞",
    r"\\": "",
}
_TOKEN = re.compile(r"log|exp|max|frac|\d+(?:\.\d+)?|\S")


def read_latex(source, values):
    for pattern, sign in _LATEX.items():
        source = re.sub(pattern, f" {sign} ", source)
    return _Reader(source, values).whole()


def read_text(source, values):
    source = (
        source.replace("𝟏", "O")
        .replace("max{", "max⟮")
        .replace("−", "-")
        .replace("½", " frac{1}{2}")
        .replace("¼", " frac{1}{4}")
    )
    source = re.sub("[₀-₉₊₋₌ᵢⱼ]+", lambda found: f"_{{{found[0].translate(_LOWERED)}}}", source.replace("‖∞", "‖_∞"))
    source = re.sub("[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿᵀ]+", lambda found: f"^{{{found[0].translate(_RAISED)}}}", source)
    return _Reader(source, values).whole()


def times(left, right):
    return left * right if 1 in (np.size(left), np.size(right)) else left @ right


class _Reader:
    def __init__(self, source, values):
        self.tokens, self.at, self.values, self.bars = [*_TOKEN.findall(source), "end"], 0, dict(values), []

    def whole(self):
        value = self.sum()
        self.expect("end")
        return value

    def take(self, *tokens):
        if self.tokens[self.at] not in tokens:
            return None
        self.at += 1
        return self.tokens[self.at - 1]

    def expect(self, *tokens):
        assert self.take(*tokens), f"expected {tokens} after {' '.join(self.tokens[: self.at])}"

    def inside(self, *closers):
        self.bars.append(closers[0])
        value = self.sum()
        self.bars.pop()
        self.expect(*closers)
        return value

    def sum(self):
        value = -self.product() if self.take("-") else self.product()
        while sign := self.take("+", "-"):
            value = value + (1 if sign == "+" else -1) * self.product()
        return value

    def ended(self):
        return self.tokens[self.at] in ("+", "-", ")", "}", "⟯", ",", "end", *self.bars[-1:])

    def product(self):
        value = self.power()
        while not self.ended():
            if self.take("/", "⊘"):
                value = value / self.power()
                assert self.ended(), "a/b c is ambiguous"
            elif self.take("∘"):
                value = value * self.power()
            else:
                assert self.take("·") or not self.tokens[self.at][0].isdigit(), "a number needs a dot before it"
                value = times(value, self.power())
        return value

    def script(self):
        """The tokens of one script, unread."""
        start, depth = self.at, 0
        while depth or self.at == start:
            depth += (self.tokens[self.at] in "{(") - (self.tokens[self.at] in "})")
            self.at += 1
        return self.tokens[start + 1 : self.at - 1] or self.tokens[start : self.at]

    def power(self):
        value = self.atom()
        if not self.take("^"):
            return value
        script = self.script()
        if script == ["⊤"]:
            return value.T
        entrywise = script[0] == "∘"
        exponent = _Reader(" ".join(script[entrywise:]), self.values).whole()
        return value**exponent if entrywise or np.size(value) == 1 else np.linalg.matrix_power(value, int(exponent))

    def atom(self):
        token = self.tokens[self.at]
        self.at += 1
        if token[0].isdigit():
            return np.float64(token)
        if token in "({":
            value = self.inside(")" if token == "(" else "}")
            return np.maximum(value, 0) if self.take("_") and self.script() == ["+"] else value
        if token == "|":
            return abs(self.inside("|"))
        if token == "‖":
            value = np.ravel(self.inside("‖"))
            self.expect("_")
            return np.linalg.norm(value, {"1": 1, "2": 2, "∞": np.inf}[self.script()[0]])
        if token == "frac":
            return self.atom() / self.atom()
        if token == "√":
            return np.sqrt(self.atom())
        if token == "max":
            self.expect("⟮")
            return np.maximum(self.inside(","), self.inside("⟯", "}"))
        if token in ("log", "exp"):
            return getattr(np, token)(self.inside(")") if self.take("(") else self.product())
        return self.summation() if token == "Σ" else self.name(token)

    def summation(self):
        self.expect("_")
        index = self.script()[0]
        self.expect("^")
        self.script()
        start, outer, total = self.at, dict(self.values), 0
        for self.values[index] in range(1, SIZE + 1):
            self.at = start
            total = total + self.product()
        self.values = outer
        return total

    def name(self, token):
        value = {"O": np.ones((SIZE, 1)), "e": np.e, **self.values}[token]
        return value[self.values[self.script()[0]] - 1, 0] if self.take("_") else value
