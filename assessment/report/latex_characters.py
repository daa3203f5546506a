r"""Any text for LaTeX: markup is escaped, and pdfLaTeX is told what to print for other scripts."""

import re
import unicodedata
from itertools import accumulate

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SYMBOLS = {
    **{"✓": "checkmark", "✔": "checkmark", "×": "times", "≥": "geq", "≤": "leq", "≠": "neq"},
    **{"±": "pm", "↑": "uparrow", "↓": "downarrow"},
    **{"○": "bigcirc", "●": "bullet", "◎": "circledcirc", "△": "triangle", "▲": "blacktriangle"},
    **{"▽": "triangledown", "▼": "blacktriangledown", "□": "square", "■": "blacksquare"},
    **{"◇": "lozenge", "◆": "blacklozenge", "★": "bigstar", "≈": "approx", "∅": "varnothing"},
}


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.lower() if letter.islower() else name.capitalize()


_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
    | {char: f"$\\{name}$" for char, name in _SYMBOLS.items()}
    | {letter: f"$\\{_greek(letter)}$" for letter in _GREEK}
    | {
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
        "−": "$-$",
    }
)  # fmt: skip
_CELL_WIDTH = 100
_HANGUL = "[가-힣ㄱ-ㅣ]"
_CYRILLIC = "[Ѐ-ӿ]"
# The characters that LaTeX prints with its default fonts, in any encoding of them.
_PLAIN = re.compile("[\x00-\x7fÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ–—‘’“”…·]")


def escape(text: str) -> str:
    r"""Text that prints as it is.

    >>> print(escape(r"\input{x} 5% λ"))
    \textbackslash{}input\{x\} 5\% $\lambda$
    """
    # kotex would print nothing for an emoji, whatever had been declared for it.
    text = re.sub("[^\x00-\uffff]", lambda found: f"[U+{ord(found[0]):X}]", text)
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def escape_cell(text: str) -> str:
    """As `escape`, but cut short: TeX stops at a table that is wider than about five metres."""
    if len(text) <= _CELL_WIDTH // 4:
        return escape(text)
    widths = accumulate(1 if _PLAIN.match(char) or re.match(_HANGUL, char) else 4 for char in text)
    fitting = sum(width <= _CELL_WIDTH for width in widths)
    return escape(text if fitting == len(text) else text[:fitting] + "…")


def declarations(text: str) -> list[str]:
    """A preamble with which each character of `text` prints as itself, or as its code point."""
    others = sorted(char for char in set(text) if not _PLAIN.match(char))
    if not others:
        return []
    fonts = [r"\usepackage[T1]{fontenc}", r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"]
    spelled = [_spelled(char) for char in others if not re.match(_HANGUL, char)]
    if cyrillic := [char for char in others if re.match(_CYRILLIC, char)]:
        fonts[0] = r"\IfFileExists{t2aenc.def}{\usepackage[T2A,T1]{fontenc}}{" + fonts[0] + "}"
        spelled += map(_in_cyrillic, cyrillic)
    if hangul := [char for char in others if re.match(_HANGUL, char)]:
        lacking = "\n".join(map(_spelled, hangul))
        spelled.append(rf"\IfFileExists{{cjkutf8-ko.sty}}{{\usepackage{{kotex}}}}{{{lacking}}}")
    return [*fonts, *_MACROS.splitlines(), *spelled]


_MACROS = r"""% A character for which pdfLaTeX has no font is printed as its code point.
\newcommand\spelled[2]{\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{{[U+#2]}}\fi}
\newcommand\cyrillic[2]{\IfFileExists{t2aenc.def}{%
  \expandafter\let\csname cyrillic#2\expandafter\endcsname\csname u8:\detokenize{#1}\endcsname
  \DeclareUnicodeCharacter{#2}{{%
    \fontencoding{T2A}\fontfamily{cmr}\selectfont\csname cyrillic#2\endcsname}}}{}}"""


def _spelled(char: str) -> str:
    return rf"\spelled{{{char}}}{{{ord(char):04X}}}"


def _in_cyrillic(char: str) -> str:
    return rf"\cyrillic{{{char}}}{{{ord(char):04X}}}"
