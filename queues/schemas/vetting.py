"""What a schema must be before a queue takes it: valid, self-contained, and cheap to check."""

import difflib
from typing import Annotated, Any

from jsonschema import Draft6Validator, Draft7Validator, Draft201909Validator, Draft202012Validator
from pydantic import AfterValidator

from core import jsontext, limits
from core.jsontext import JsonObject
from core.schema_validators import compiled, draft_of
from core.text import clip
from core.validation import Path, spell_path
from queues.data import check_data
from queues.schemas.structure import IN_PLACE, NOTES, children, subschemas, target_of

MOST_BYTES = 64 * 1024
MOST_FIELDS = 500
MOST_LISTED = 1_000
MOST_PATTERNS = 100
# How many schemas may apply to one value, with every reference followed.
MOST_AT_ONCE = 200
DRAFTS = (Draft202012Validator, Draft201909Validator, Draft7Validator, Draft6Validator)
_DRAFT_NAMES = {draft.META_SCHEMA["$id"].rstrip("#") for draft in DRAFTS}
_KEYWORDS = {*NOTES, "then", "else", "$defs", "definitions", "$schema", "$id", "minContains", "maxContains"}.union(
    *(draft.VALIDATORS for draft in DRAFTS)
)


def _refusal(path: Path, message: str) -> ValueError:
    return ValueError(f"In {spell_path(path)}: {message}" if path else message)


def _check_lists(value: Any, path: Path) -> None:
    if isinstance(value, list) and len(value) > MOST_LISTED:
        raise _refusal(path, f"List at most {MOST_LISTED:,} items.")
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            _check_lists(inner, (*path, step))


def _check_grammar(schema: JsonObject) -> None:
    if "$schema" in schema and str(schema["$schema"]).rstrip("#") not in _DRAFT_NAMES:
        raise _refusal(("$schema",), "Use JSON Schema 2020-12, 2019-09, draft 7 or draft 6, or leave this out.")
    draft = draft_of(schema)
    for error in draft(draft.META_SCHEMA).iter_errors(schema):
        cause = max(error.context or [error], key=lambda each: len(each.absolute_path))
        raise _refusal(tuple(cause.absolute_path), f"{clip(cause.message, 300)}.")
    if schema.get("type", "object") != "object":
        raise _refusal(("type",), 'A case\'s data is an object, so use "object".')
    if len(schema.get("properties", ())) > MOST_FIELDS:
        raise _refusal(("properties",), f"Name at most {MOST_FIELDS} fields.")


def _check_keywords(path: Path, node: JsonObject) -> None:
    for keyword in node:
        if keyword in ("$dynamicRef", "$recursiveRef") or (path and keyword in ("$schema", "$id")):
            raise _refusal((*path, keyword), "This is not supported here. Use $defs and $ref.")
        # JSON Schema ignores what it does not know, so a slip would switch a rule off in silence.
        unknown = keyword not in _KEYWORDS and not keyword.startswith("x-")
        if unknown and (close := difflib.get_close_matches(keyword[:100], _KEYWORDS, n=1, cutoff=0.8)):
            raise _refusal((*path, keyword), f'Did you mean "{close[0]}"? Start a keyword of your own with "x-".')


def _check_patterns(nodes: list[tuple[Path, JsonObject]]) -> None:
    patterns = [((*path, "pattern"), node["pattern"]) for path, node in nodes if "pattern" in node]
    for_names = [
        ((*path, "patternProperties"), each) for path, node in nodes for each in node.get("patternProperties", ())
    ]
    if for_names and any("unevaluatedProperties" in node for _, node in nodes):
        raise _refusal(for_names[0][0], "Use this with additionalProperties, not with unevaluatedProperties.")
    if len({pattern for _, pattern in patterns + for_names}) > MOST_PATTERNS:
        raise ValueError(f"Use at most {MOST_PATTERNS} patterns.")
    for path, pattern in patterns + for_names:
        try:
            compiled(pattern)
        except ValueError as error:
            mend = "Patterns cannot look ahead, look behind or refer back."
            raise _refusal(path, f"This pattern cannot be used ({clip(str(error), 100)}). {mend}") from None


def _check_references(schema: JsonObject, nodes: list[tuple[Path, JsonObject]]) -> None:
    known = {id(node) for _, node in nodes}
    for path, node in nodes:
        if "$ref" in node and id(target_of(schema, node["$ref"])) not in known:
            raise _refusal((*path, "$ref"), 'Refer to a part of this schema, such as "#/$defs/address".')
    for path, node in nodes:
        applying = [node]
        for each in applying:
            applying += (inner for _, inner in children(each, IN_PLACE))
            applying += [target_of(schema, each["$ref"])] if "$ref" in each else []
            if len(applying) > MOST_AT_ONCE:
                raise _refusal(
                    path, f"References lead in a circle, or more than {MOST_AT_ONCE} schemas apply to one value."
                )


def vetted(given: JsonObject) -> JsonObject:
    """The schema as it will be stored, or ValueError with a sentence."""
    text = jsontext.encode(given)
    if len(text) > MOST_BYTES:
        raise ValueError(f"A schema holds at most {MOST_BYTES:,} bytes of JSON; this is {len(text):,}.")
    schema: JsonObject = jsontext.loads(text)
    try:
        check_data(schema)
    except ValueError:
        raise ValueError(f"Nest a schema at most {limits.NESTING} levels deep, with no NUL character.") from None
    _check_lists(schema, ())
    nodes = list(subschemas(schema))
    for path, node in nodes:
        _check_keywords(path, node)
    _check_grammar(schema)
    try:
        _check_patterns(nodes)
        _check_references(schema, nodes)
    except (TypeError, AttributeError):
        # The grammar of one draft does not look inside the keywords of another.
        raise ValueError("This mixes the keywords of several drafts. Name the right one in $schema.") from None
    return schema


CaseSchema = Annotated[JsonObject, AfterValidator(vetted)]
