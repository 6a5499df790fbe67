"""Seeded text that some reader of our files would take for more than text."""

import random

_PIECES = (
    *"$\"'`\\#;&|<>(){}[]*?!~%=:,@-. \t",
    *("$$", "$HOME", "${HOME}", "${A:-b}", "$(id)", "`id`", "$((1+1))", "$1", "\\n", "\\u0041", "\\\\", "%s"),
    *(
        "{{ a }}",
        "{% a %}",
        "<<END",
        "END",
        " #",
        ": ",
        "- ",
        "---",
        "!!str",
        "&a",
        "*a",
        "//",
        "/*",
        "--all",
    ),
    *("null", "true", "no", "3.10", "0x1", "1e3", "22:22", "a", "RUN ", "é", "项目", "\U0001f600"),
    *("\u00a0", "\u3000", "\u200b", "\ufeff", "\x80"),
)


def awkward_texts(count, seed, also=()):
    """Each piece alone, and then `count` mixtures."""
    pieces, choose = (*_PIECES, *also), random.Random(seed)
    return [*pieces, *("".join(choose.choices(pieces, k=choose.randint(2, 8))) for _ in range(count))]


def escaped(text):
    """For the values in which $NAME expands."""
    return text.replace("$", "$$")
