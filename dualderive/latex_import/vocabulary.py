"""The commands and words that the reader knows, and the one spelling that it gives to each."""

from __future__ import annotations

from dualderive.parse.catalogue import function_names, is_operator
from dualderive.parse.spelling import GREEK as _GREEK_LETTERS
from dualderive.render.typeset.symbols import COMMANDS


def table(rows: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in rows.items() for spelling in spellings.split()}


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DOTS = r"\dots"
ONES = r"\ones"
IMAGINARY = r"\imaginary"
CONSTANTS = (ONES, IMAGINARY, r"\infty")
SYNONYMS = {sign: command for sign, (command, _) in COMMANDS.items() if "{" not in command} | table(
    {
        r"\le": r"\leq \leqslant \leqq \eqslantless ⩽ ≦",
        r"\ge": r"\geq \geqslant \geqq \eqslantgtr ⩾ ≧",
        "<": r"\lt",
        ">": r"\gt \gg",
        r"\ne": r"\neq",
        r"\succeq": r"\succcurlyeq ≽",
        r"\preceq": r"\preccurlyeq ≼",
        r"\subseteq": r"\subset \subsetneq ⊂",
        ":=": r"\coloneqq \coloneq \triangleq \equiv \doteq \defeq \eqdef ≔ ≜ ≡",
        r"\to": r"\rightarrow \longrightarrow \mapsto",
        r"\gets": r"\leftarrow \longleftarrow \leftrightarrow \Leftrightarrow \longleftrightarrow",
        DOTS: r"\ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots \vdots \ddots … ⋯ ⋮",
        r"\|": r"\Vert \lVert \rVert \parallel ∥",
        "|": r"\vert \lvert \rvert ∣",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "[": r"\lbrack \llbracket",
        "]": r"\rbrack \rrbracket",
        ":": r"\colon",
        "-": "– —",
        "*": r"\ast \star ∗ ⋆",
        "'": r"\prime ′ ’",
        "/": r"\div",
        ",": r"\land \wedge \& ∧",
        "_": r"\_",
        r"\top": r"\intercal",
        r"\cdot": r"\cdotp \ldotp \centerdot",
        r"\bullet": "•",
        r"\odot": r"\circ ∘ ⊙",
        r"\setminus": r"\backslash \smallsetminus ∖",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\sqrt": "√",
        r"\forall": "∀",
        r"\min": r"\inf",
        r"\max": r"\sup",
        r"\\": r"\cr \newline \tabularnewline",
    }
)
RELATIONS = {
    r"\le": "<=",
    r"\ge": ">=",
    "=": "==",
    "<": "<",
    ">": ">",
    r"\ne": "!=",
    r"\succeq": ">>",
    r"\preceq": "<<",
    r"\succ": ">>>",
    r"\prec": "<<<",
    r"\in": "in",
    r"\notin": "not in",
    r"\ni": "holds",
    r"\subseteq": "within",
    ":=": ":=",
    r"\to": "to",
}
TIMES = {r"\cdot": "·", "*": "·", r"\times": "×", r"\bullet": "•", r"\odot": ".*", r"\oslash": "./", "/": "/"}
TIMES |= {r"\otimes": "⊗"}
OPERATORS = frozenset({"+", "-", r"\setminus", *TIMES, *RELATIONS})
OPENING = word_set(r"( [ \{ { \langle \matrix")
CLOSING = word_set(r") ] \} } \rangle \endmatrix")
EXTREMES = (r"\min", r"\max")
BIG = (r"\sum", r"\prod", *EXTREMES)

GREEK = {"\\" + name: name for name in (*_GREEK_LETTERS.values(), "ell")}
GREEK |= {f"\\{variant}{name[1:]}": name[1:] for name in GREEK for variant in ("var", "up")}
FONTS = table(
    {
        "bold": r"\mathbf \textbf \boldsymbol \bm \pmb \bold \mathbfit \symbf \vec \overrightarrow \bf \bfseries",
        "upright": r"\mathrm \mathsf \mathtt \mathit \mathup \rm \sf \tt \it",
        "text": r"\text \textrm \textit \textsf \texttt \textup \textsc \textnormal \mbox \hbox \emph \operatorname "
        r"\operatornamewithlimits \intertext \shortintertext",
        "cal": r"\mathcal \mathscr \mathfrak \cal",
        "bb": r"\mathbb \Bbb \mathbbm \mathds",
        "": r"\mathnormal",
    }
)
SWITCHES = word_set(r"\bf \bfseries \rm \sf \tt \it \cal")
ACCENTS = table(
    {
        "hat": r"\hat \widehat",
        "bar": r"\bar \overline",
        "under": r"\underline \underbar \ubar",
        "tilde": r"\tilde \widetilde",
        "check": r"\check",
        "breve": r"\breve",
    }
)
THIN = word_set(r"\; \: \> ~ \enspace \enskip \thickspace \medspace \space") | {"\\ "}
WIDE = word_set(r"\quad \qquad \hfill \hfil")
LEFT = word_set(r"\lvert \lVert \bigl \Bigl \biggl \Biggl")  # a bar with one of them opens, even inside bars
# They change how a formula looks, and not what it says.
INVISIBLE = word_set(
    r"\displaystyle \textstyle \scriptstyle \scriptscriptstyle \limits \nolimits \nonumber \notag \! \allowbreak "
    r"\big \Big \bigg \Bigg \bigl \Bigl \biggl \Biggl \bigr \Bigr \biggr \Biggr \hline \relax \strut \mathstrut "
    r"\mathop \mathrel \mathbin \mathord \boxed \smash \mathclap \mathllap \mathrlap \ensuremath \lefteqn \rlap "
    r"\llap \shoveleft \shoveright \small \footnotesize \scriptsize \large \Large \normalsize \protect \xspace "
    r"\displaybreak \nobreak \toprule \midrule \bottomrule \qedhere \MoveEqLeft \/ \negthinspace \breakObjective "
    r"\begingroup \endgroup \mathopen \mathclose \boldmath \normalfont \smashoperator \IEEEyesnumber \IEEEyessubnumber "
    r"\eqalign \displaylines \tiny \LARGE \huge \Huge \unboldmath \nolinebreak"
)
# How many of their arguments are not mathematics.
SKIPPING = dict.fromkeys(
    word_set(r"\phantom \hphantom \vphantom \vspace \color \textcolor \cline \noalign \raisebox"), 1
)
SKIPPING |= {r"\multicolumn": 2, r"\IEEEeqnarraymulticol": 2, r"\setlength": 2}
NOT_PROSE = word_set(
    r"\ref \eqref \cref \Cref \autoref \cite \citep \citet \url \usepackage \documentclass \includegraphics \vspace "
    r"\hspace \bibliography \bibliographystyle \author \date \index \pagestyle \color \setlength \hypertarget"
)
SECTIONS = word_set(r"\section \subsection \chapter \title")
NOT_RUN = word_set(r"\input \include \write \directlua \import \subfile")

DISPLAYS = word_set(
    "equation align aligned alignat alignedat gather gathered multline multlined flalign eqnarray displaymath math "
    "split array cases dcases rcases numcases subarray IEEEeqnarray dmath empheq"
)
WITH_COLUMNS = word_set("array subarray alignat alignedat IEEEeqnarray tabular numcases empheq")
MATRICES = word_set("matrix bmatrix pmatrix Bmatrix smallmatrix bsmallmatrix psmallmatrix array vmatrix Vmatrix")
OPTIDEF = word_set("mini maxi argmini argmaxi minie maxie argminie argmaxie")
UNREAD = word_set("comment verbatim lstlisting minted tikzpicture thebibliography")

WRITTEN = {name.replace("_", ""): name for name in function_names()}  # the table's functions, as paper spells them
FUNCTIONS = {name: "\\" + name for name in WRITTEN.values() if is_operator(name) and name.isalpha()} | table(
    {
        r"\log": "ln",
        r"\trace": "tr",
        r"\logdet": "logdet",
        r"\diag": "diag",
        r"\sqrt": "sqrt",
        r"\abs": "abs",
        r"\real": r"\Re",
        r"\imag": r"\Im",
        r"\sum": "sum",
        r"\min": "min inf",
        r"\max": "max sup",
    }
)
SYNONYMS[r"\ln"] = r"\log"
# Before a symbol, these are no remark.
OPERATOR_WORDS = word_set("var cov card vec dist sign sgn nnz supp vol median rank norm mean std cvar prox proj")
SENSES = table(
    {
        "minimize": "minimize minimise minimizing minimising minimizes minimises minimum argmin min minimiser "
        "minimizer",
        "maximize": "maximize maximise maximizing maximising maximizes maximises maximum argmax max maximiser "
        "maximizer",
    }
)
PHRASES = {
    tuple(phrase.split("+")): word
    for phrase, word in table(
        {
            "st": "subject+to subjected+to subj+to sub+to subjectto such+that so+that provided+that sto sc satisfying",
            "for": "for+all for+each for+every for+any forall foreach",
            "over": "with+respect+to wrt",
            "psd": "positive+semidefinite positive+semi+definite nonnegative+definite "
            "positivesemidefinite spsd semipositive+definite",
            "pd": "positive+definite positivedefinite spd",
            "nsd": "negative+semidefinite negative+semi+definite",
            "nd": "negative+definite",
            "nonnegative": "non+negative not+negative never+negative cannot+be+negative",
            "nonpositive": "non+positive",
            "positive": "greater+than+zero larger+than+zero",
            "be": "assumed+to+be taken+to+be supposed+to+be required+to+be known+to+be constrained+to+be "
            "restricted+to+be has+to+be have+to+be needs+to+be need+to+be",
            "complex": "complexvalued",
            "free": "unrestricted+in+sign free+in+sign unrestricted urs unconstrained",
            "integer": "integers integral integervalued whole+number whole+numbers",
        }
    ).items()
}
# Words that stay words, even as bare letters in mathematics.
KEYWORDS = word_set(
    "subject subjectto such that for forall all each every and where with over find free unrestricted urs integer "
    "integers integral binary nonnegative positive definite semidefinite symmetric hermitian psd "
    "given variable variables arg "
    "otherwise are not subj wrt st any real convex matrix vector the"
)
LABELS = word_set("init in out ref opt tot des obs est new old avg ini int lin nom lim eq ineq")  # in a subscript
SHORT_KEYWORDS = word_set("to is in if or be of an")

# What packages, MathJax's sites and most authors define. A file's own definitions take their place.
PRELUDE = r"""
\def\R{\mathbb{R}} \let\RR\R \let\reals\R \let\Reals\R \let\Re\R \let\real\R \let\Real\R \let\bbR\R
\def\Z{\mathbb{Z}} \let\ZZ\Z \let\integers\Z \def\N{\mathbb{N}} \let\NN\N \def\symm{\mathbb{S}}
\def\norm#1{\left\|#1\right\|} \def\abs#1{\left|#1\right|} \def\set#1{\{#1\}} \def\eps{\varepsilon}
\def\tr{\text{tr}} \let\Tr\tr \let\trace\tr \def\st{\text{s.t.}} \let\subjto\st \let\subjectto\st
\def\argmin{\text{argmin}} \def\argmax{\text{argmax}} \def\minimize{\text{minimize}} \def\maximize{\text{maximize}}
"""
