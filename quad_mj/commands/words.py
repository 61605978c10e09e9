"""The `key=value` words of `eval` and `view`."""

from typing import Any

import yaml

from quad_mj.common.errors import QuadError


def changes_of(words: list[str]) -> dict[str, Any]:
    """Values stay text, for their settings to check, so a file may have any name."""
    changes = {}
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        if not equals:
            raise QuadError(f"cannot read {word}: write key=value")
        changes[key] = _value(value.strip("'\""))
    return changes


def _value(text: str) -> Any:
    if not (text.startswith("[") and text.endswith("]")):
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise QuadError(f"cannot read {text}: write a list as [a,b,c]") from error
