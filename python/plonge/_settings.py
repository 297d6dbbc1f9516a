"""Python's values as the JSON that the compiled module reads."""

import json
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from plonge.errors import SettingError

StrPath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]


def _plain(value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a value of the type {type(value).__name__} is no number, text, truth value or list")


to_json = json.JSONEncoder(default=_plain, allow_nan=False).encode


def settings_json(settings: Settings | None) -> str:
    """A key whose value is None is left unset."""
    given = {key: value for key, value in (settings or {}).items() if value is not None}
    for key, value in given.items():
        try:
            to_json(value)
        except (TypeError, ValueError) as cause:
            error = SettingError(f"{key}: {cause}")
            error.key = key
            raise error from None
    return to_json(given)
