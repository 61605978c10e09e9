"""Check plain data against a pydantic model, and say in one line what is wrong."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from quad_mj.common.errors import QuadError

MAX_ENVS = 65_536

Config = dict[str, Any]  # plain data, as in a run's config.yaml

Positive = Annotated[float, Field(gt=0)]
Size = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _a_truth_is_no_number(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, dict) else ():
            field = cls.model_fields.get(key)
            if isinstance(value, bool) and field and field.annotation is not bool:
                raise ValueError(f"{key}={value}: it cannot be true or false")
        return values


Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], values: Any, section: str = "") -> Model:
    """`values` as a `model`, or a one-line error that names the first bad key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise explained(error, model, values, section) from error


def explained(error: ValidationError, model: Any, values: Any, section: str) -> QuadError:
    # A misspelt key also leaves the right one missing: name the misspelling.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    path, parent, node = [section] if section else [], values, values
    for part in problem["loc"]:
        is_tag = isinstance(node, dict) and part not in node and part in node.values()
        if not is_tag:  # pydantic puts a union's tag into the path
            path.append(str(part))
            parent, node = node, node.get(part) if isinstance(node, dict) else None
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        known = model.model_fields if parent is values else parent.keys() - {problem["loc"][-1]}
        return unknown_key(key, known)
    if problem["type"] == "missing":
        return QuadError(f"{key} is missing")
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    shown = key if isinstance(problem["input"], dict) else f"{key}={problem['input']}"
    return QuadError(f"{shown}: {reason}" if key else reason)


def unknown_key(key: str, known: Any) -> QuadError:
    return QuadError(f"unknown key {key}; the keys there are {', '.join(sorted(known))}")
