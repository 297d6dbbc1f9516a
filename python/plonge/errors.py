"""What plonge raises. Each message is the command line's, with a note where Python's terms differ."""

import json
import re


class Error(Exception):
    """Any error of plonge."""


class DataError(Error, ValueError):
    """A file or a table that cannot be used as it is."""

    source: str | None = None
    """The file's path, or what messages call the table."""
    line: int | None = None
    """In a file, from 1."""
    row: int | None = None
    """In a table, its position from 0, as for `iloc`."""
    column: str | None = None
    """In a table, its heading, or without headings its number from 1."""


class SettingError(Error, ValueError):
    """A setting that is unknown, is out of range, or has no effect."""

    key: str


class UsageError(Error, ValueError):
    """A call that cannot be carried out."""


class UnknownNameError(Error, KeyError):
    """A name that the model does not have."""

    name: str
    nearest: list[str]
    """The nearest spellings that it has."""

    def __str__(self) -> str:
        # KeyError would put the whole message in quotes.
        return str(self.args[0])


class UnsupportedError(Error, TypeError):
    """A question, a set of vectors or a picture that this kind of model does not have."""


class RefusedError(Error):
    """A destination, a run or a device that cannot be used."""


class WriteError(Error, OSError):
    """A file that could not be written."""


class DivergedError(Error, ArithmeticError):
    """The loss or the weights stopped being finite."""


class UnknownNameWarning(UserWarning):
    """Some of many names are unknown, and the others were answered."""


def _of_library(kind: str, message: str, attributes: str) -> Error:
    error: Error = globals()[kind](message)
    vars(error).update(json.loads(attributes))
    terms = _in_python(message)
    if terms:
        vars(error)["__notes__"] = [f"In Python, {'; '.join(terms)}."]
    return error


def _in_row(table: str, row: int, problem: str) -> DataError:
    error = DataError(f"{table}, row {row} (from 0): {problem}")
    error.source = table
    error.row = row
    return error


_FLAGS = {"model": "the first argument", "data": "the second argument", "file": "the first argument"}


def _in_python(message: str) -> list[str]:
    """What each flag and command in `message` is here."""
    terms = []
    for quoted, bare in re.findall(r"--set (?:'([^']+)'|(\S+?)[,;.]?(?=\s|$))", message):
        key, _, text = (quoted or bare).partition("=")
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        terms.append(f"--set {key}={text} is settings={{{key!r}: {value!r}}}")
    for key in re.findall(r"\bset ([a-z]+\.[a-z_]+)\b", message.replace("--set", "")):
        terms.append(f"{key} is set by settings={{{key!r}: ...}}")
    for flag in re.findall(r"(?<=\s)--(?!set\b)([a-z][a-z-]+)", message):
        terms.append(f"--{flag} is {_FLAGS.get(flag, flag.replace('-', '_') + '=')}")
    for command in re.findall(r"`plonge (check|sweep|resume)\b", message):
        terms.append(f"`plonge {command}` is plonge.{command}()")
    return list(dict.fromkeys(terms))
