"""Command options made from the query models, so that the CLI asks exactly what the API does."""

import inspect
from collections.abc import Callable
from datetime import date
from enum import Enum
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from fundpick.answers.queries import Exportable, Query
from fundpick.errors import InvalidInput
from fundpick.validation import invalid_value

AsJson = Annotated[bool, typer.Option("--json", help="Print the answer as JSON, for scripts.")]
_SHOWN_AS = {int: "<integer>", float: "<number>", date: "<YYYY-MM-DD>", str: "<text>"}


def with_query(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `query` parameter by an option for each of that model's fields."""
    parameters = dict(inspect.signature(command).parameters)
    model: type[Query] = parameters.pop("query").annotation
    fields = {name: field for name, field in model.model_fields.items() if name not in Exportable.model_fields}

    @wraps(command)
    def wrapper(**given: Any) -> None:
        asked = {name: value for name in fields if (value := given.pop(name)) not in (None, [], ())}
        try:
            query = model(**asked)
        except ValidationError as error:
            faults = (invalid_value(each, each["loc"]) for each in error.errors())
            said = (f"{_flag(each.parameter)}: {each.message}" if each.parameter else each.message for each in faults)
            raise InvalidInput("; ".join(said)) from None
        command(query=query, **given)

    options = [_option(name, field) for name, field in fields.items()]
    wrapper.__signature__ = inspect.Signature([*parameters.values(), *options])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {option.name: option.annotation for option in [*parameters.values(), *options]}
    return wrapper


def is_alone(context: typer.Context, query: Query, as_json: bool) -> bool:
    """Return whether no subcommand was given. Options before a subcommand are refused, as they would be lost."""
    if context.invoked_subcommand and (query.model_fields_set or as_json):
        raise InvalidInput(f"Put the options after `{context.invoked_subcommand}`.")
    return context.invoked_subcommand is None


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _kinds(annotation: Any) -> list[Any]:
    """Return a type and every type inside it."""
    inside = get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]
    return [annotation, *(kind for part in inside for kind in _kinds(part))]


def _is_choice(kind: Any) -> bool:
    return kind is bool or get_origin(kind) is Literal or (inspect.isclass(kind) and issubclass(kind, Enum))


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """Flags and choices keep their types. Everything else is passed on as text, for the model to judge."""
    kinds = _kinds(field.annotation)
    kind: Any = next(filter(_is_choice, kinds), list[str] if get_origin(field.annotation) is list else str)
    flag = f"{_flag(name)}/{_flag(f'no_{name}')}" if kind is bool else _flag(name)
    default = "" if field.is_required() or field.default in (None, [], False) else f" [default: {field.default}]"
    shown = next((_SHOWN_AS[each] for each in kinds if each in _SHOWN_AS), None)
    option = typer.Option(flag, help=f"{field.description}{default}", metavar=shown)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )
