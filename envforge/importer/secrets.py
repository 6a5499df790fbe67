"""Recognises secrets, and puts variables in their place, since a spec is committed."""

import re
from dataclasses import dataclass, field

from envforge.common.secrets import CONDA_TOKEN, is_secret_name
from envforge.errors import InputError
from envforge.importer.launches.placeholders import is_known, split_variables, variable, variables_in

HAS_A_SECRET = "its URL contains a secret, which must not be committed with the spec"
_SHORTEST = 6  # a shorter value would be found in ordinary words and numbers
_MAX_SECRETS = 1000
_NO_SECRET = re.compile(r"(?i)|[01]|true|false|yes|no|none|null|(~|\.\.?|\0HOME\0)/.*|/.*\.\w{3,4}")
_ONLY_A_VARIABLE = re.compile(r"(?i)((bearer|basic|token) )?\0\w+\0")
_IN_A_SHELL = re.compile(r"""(?i)"?((bearer|basic|token) )?(\$\w+|\$\{\w+\}|\$\(.*|`.*)"?""")
_USER_IN_URL = re.compile(rf"(?<=://)(?!git@|\*\*\*@)[^/\s]+(?=@)|{CONDA_TOKEN}")
_IN_A_QUERY = ("key", "sig", "signature", "x-amz-signature", "x-amz-credential", "x-goog-signature")
_ISSUED = re.compile(
    r"(?<![\w-])(hf_[A-Za-z0-9]{30,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|sk-[\w-]{32,}"
    r"|xox[abp]-[\w-]{20,}|AKIA[A-Z0-9]{16})|(?<=Bearer )[\w.~+/=-]{8,}"
)
# Inside a longer text: NAME=, ${NAME:-, --name and a space, "name": and an HTTP header.
_LABEL = re.compile(
    r"""\$\{(?P<default>\w+):?[-=]"""
    r"""|(?<![\w.-])(?:(?P<assigned>[\w.-]+)=|(?P<option>--[\w.-]+) +(?!-)"""
    r"""|(?P<key>\w[\w.-]*)\\?["']: *"""
    r"""|(?P<header>\w+-[\w-]+|Authorization): *(?:(?:Bearer|Basic|[Tt]oken) )?)"""
)
_VALUE = re.compile(
    r"""(?:\$\{\w+\}|\$\([^()]*\)|\\.|(?!,\w+=)[^\s;&|"'`)}]|"[^"\s]*"(?!\S)|'[^'\s]*'(?!\S))+"""
)
_QUOTED = re.compile(r"""(\\?")((?:[^"\\]|\\[^"]|\\"(?![,}]))*?)\1|(')([^']*)'""")
_DEFAULT = re.compile(r"(?:\$\{\w+\}|[^}])*")


def is_secret(name: str, value: str, *, is_option: bool = False) -> bool:
    return is_secret_name(name, is_option=is_option) and not _NO_SECRET.fullmatch(value)


def variable_name(label: str) -> str:
    return re.sub(r"\W|^(?=\d)|^$", "_", label.strip("+-="), flags=re.ASCII).upper()


def holds_secret(text: str) -> bool:
    return Secrets().in_text(text) != text


def has_password(text: str) -> bool:
    """Whether a URL in the text spells out a password, or a token in place of its user."""
    passwords = (match[0].split(":", 1)[-1] for match in _USER_IN_URL.finditer(text))
    return not all(map(_is_reference, passwords))


def _is_reference(value: str) -> bool:
    return bool(_ONLY_A_VARIABLE.fullmatch(value) or _IN_A_SHELL.fullmatch(value))


@dataclass
class Secrets:
    """Those of all the files that are imported together."""

    names: dict[str, str] = field(default_factory=dict)
    """The variable that stands for each value."""
    variables: set[str] = field(default_factory=set)

    def is_variable(self, name: str) -> bool:
        return name in self.variables or is_secret_name(name)

    def of_variable(self, name: str, value: str) -> str:
        """The value that a variable has in the spec. For a secret, that is the variable itself."""
        is_derived = _ONLY_A_VARIABLE.fullmatch(value) and self.is_variable(variables_in(value)[0])
        if is_derived or not is_secret(name, value):
            return value
        return self.keep(name, value)

    def keep(self, name: str, value: str) -> str:
        self.variables.add(name)
        if value and is_known(value):
            self.names.setdefault(value, name)
        if len(self.names) > _MAX_SECRETS:
            raise InputError(f"these files have more than {_MAX_SECRETS:,} secrets", "Import fewer files.")
        return variable(name)

    def in_arguments(self, args: list[str]) -> list[str]:
        result = []
        for position, (before, word) in enumerate(zip(["", *args], args, strict=False), 1):
            label, value = "", word
            if match := re.match(r"[+\w.-]+=", word):
                label, value = match[0], word[match.end() :]
            # An option's value, or that of a key in a list such as `MODEL.API_KEY x`.
            follows_key = re.fullmatch(r"-[\w.-]+|[A-Z_]+\.[A-Z_.]+", before) and not word.startswith("--")
            if follows_key and is_secret(before, word, is_option=True):
                result.append(self._named(before, word))
            elif is_secret(label, value, is_option=True) and not re.search(r",\w+=", value):
                result.append(label + self._named(label, value))
            elif has_password(value):
                self.in_text(value)  # so that the password is known where it stands alone
                result.append(label + self._named(f"SECRET_URL_{position}", value))
            else:
                result.append(self.in_text(word))
        return result

    def in_text(self, text: str) -> str:
        text = _USER_IN_URL.sub(self._in_url, self._labelled(text))
        text = _ISSUED.sub(lambda match: self._named("API_TOKEN", match[0]), text)
        found = [value for value in self.names if len(value) >= _SHORTEST and value in text]
        for value in sorted(found, key=len, reverse=True):
            pieces = split_variables(text)
            pieces[::2] = [piece.replace(value, variable(self.names[value])) for piece in pieces[::2]]
            text = "".join(variable(piece) if index % 2 else piece for index, piece in enumerate(pieces))
        return text

    def in_command(self, command: str) -> str:
        """A line of bash, in which each variable is quoted so that it expands."""
        result, quote = "", ""
        for index, piece in enumerate(split_variables(self.in_text(command))):
            if index % 2:
                result += {"": '"${%s}"', '"': "${%s}", "'": "'\"${%s}\"'"}[quote] % piece
                continue
            result += piece
            for mark in re.findall(r"""\\[\\"]|\\?'|\"""", piece):
                if quote == "'" and mark.endswith("'"):
                    quote = ""
                elif mark in "\"'" and quote in ("", mark):
                    quote = "" if quote else mark
        return result

    def in_message(self, text: str) -> str:
        return "***".join(split_variables(self.in_text(text))[::2])

    def _named(self, label: str, value: str) -> str:
        """Different values get different variables, so that each entry still gets its own."""
        if _ONLY_A_VARIABLE.fullmatch(value):
            self.variables.update(variables_in(value))
            return value
        if value in self.names:
            return variable(self.names[value])
        stem = variable_name(label)
        name, number = stem, 1
        while name in self.variables:
            number += 1
            name = f"{stem}_{number}"
        return self.keep(name, value)

    def _in_url(self, match: re.Match[str]) -> str:
        user, colon, password = match[0].partition(":")
        if _is_reference(password if colon else user):
            return match[0]
        return f"{user}:{self._named('URL_PASSWORD', password)}" if colon else self._named("URL_TOKEN", user)

    def _labelled(self, text: str) -> str:
        parts, done = [], 0
        for label in _LABEL.finditer(text):
            kind = str(label.lastgroup)
            name = label[kind]
            is_query = text[label.start() - 1 : label.start()] in ("?", "&") and kind == "assigned"
            is_variable = kind == "default" or is_query or name.isupper()
            is_named = is_secret_name(name, is_option=not is_variable)
            if label.start() < done or not (is_named or (is_query and name.lower() in _IN_A_QUERY)):
                continue
            start, end = _value_at(text, label.end(), is_default=kind == "default")
            value = text[start:end]
            is_quoted_text = text[start - 1] == "'" and is_known(value)
            if _NO_SECRET.fullmatch(value) or value == "***" or (_is_reference(value) and not is_quoted_text):
                continue
            is_own = name.isupper() and name.isidentifier() and not is_query
            parts += [text[done:start], self.keep(name, value) if is_own else self._named(name, value)]
            done = end
        return "".join([*parts, text[done:]])


def _value_at(text: str, start: int, *, is_default: bool) -> tuple[int, int]:
    """Without its quotes."""
    if quoted := _QUOTED.match(text, start):
        return quoted.span(2 if quoted[1] else 4)
    match = (_DEFAULT if is_default else _VALUE).match(text, start)
    return match.span() if match else (start, start)
