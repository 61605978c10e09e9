"""The Jinja templates in `assets/templates`. Text is escaped in XML and HTML."""

from typing import Any

import jinja2
import numpy as np

from quad_mj.common.files import ASSETS


def numbers(values: Any, factor: float = 1.0) -> str:
    """As an MJCF attribute."""
    return " ".join(f"{factor * value:.6g}" for value in np.ravel(values))


def literal(number: float) -> str:
    """As a C float."""
    return f"{np.float32(number)!s}f"


def render(template: str, /, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS / "templates"),
        autoescape=template.endswith((".xml", ".html")),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"numbers": numbers, "literal": literal}
    return environment.get_template(f"{template}.jinja").render(**values)
