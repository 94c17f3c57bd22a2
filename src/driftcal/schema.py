"""The config's JSON Schema, for editors. `make schema` writes it to config/schema.json."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from driftcal.components import Registry
from driftcal.config.base import Settings
from driftcal.config.grids import ReservedKeys, Resources
from driftcal.config.root import Config
from driftcal.evaluation.experiment import MODELS_AND_LISTS
from driftcal.metrics.registry import METRICS
from driftcal.protocols.registry import PROTOCOLS
from driftcal.rerankers.registry import RERANKERS

Schema = dict[str, Any]
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_IMPORT_PATH = {"type": "string", "pattern": r"^[\w.]+:\w+$"}


class _AsTyped(GenerateJsonSchema):
    """What users type, and not what it is turned into."""

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        return {"anyOf": [inner["items"], inner]} if inner.get("type") == "array" else inner

    def generate_inner(self, schema: Any) -> Schema:
        """pydantic leaves its own names on the bounds that follow a validator."""
        return {
            _BOUNDS.get(key, key): value for key, value in super().generate_inner(schema).items()
        }

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _schema_of(kind: type[Settings], definitions: Schema) -> Schema:
    """Return the class's schema, and add those of the classes that it uses to `definitions`."""
    own_schema = kind.model_json_schema(schema_generator=_AsTyped)
    definitions |= own_schema.pop("$defs", {})
    return own_schema


def _one_or_many(value: Schema) -> Schema:
    return {"anyOf": [value, {"type": "array", "items": value}]}


def _name(registry: Registry) -> Schema:
    return {"anyOf": [{"enum": list(registry.built_in)}, _IMPORT_PATH]}


def _labelled(registry: Registry, definitions: Schema, **common: Schema) -> Schema:
    """A label is a built-in type, or has the key `type`. Any setting may be a list."""
    common |= _schema_of(ReservedKeys, definitions)["properties"]
    common["files"] = _one_or_many(common["files"]["items"])
    for name in registry.built_in:
        settings = _schema_of(registry.load(name).Options, definitions)["properties"]
        keys = {key: _one_or_many(value) for key, value in settings.items()}
        definitions[f"{registry.noun}-{name}"] = {
            "properties": {"type": _name(registry), **common, **keys},
            "additionalProperties": False,
        }
    named = {name: {"$ref": f"#/$defs/{registry.noun}-{name}"} for name in registry.built_in}
    typed = {"type": "object", "required": ["type"]}
    definitions[registry.noun] = typed | {
        "properties": {"type": _name(registry), **common},
        "allOf": [
            {"if": {"properties": {"type": {"const": name}}}, "then": settings}
            for name, settings in named.items()
        ],
    }
    by_type = {"$ref": f"#/$defs/{registry.noun}"}
    labels = {name: {"if": typed, "then": by_type, "else": value} for name, value in named.items()}
    mapping = {"type": ["object", "null"], "properties": labels, "additionalProperties": by_type}
    return {"anyOf": [mapping, _one_or_many(_name(registry))]}


def schema() -> Schema:
    definitions: Schema = {}
    root = _schema_of(Config, definitions)
    study = definitions["Study"]
    study["properties"] |= {
        "protocol": _name(PROTOCOLS),
        "models": _labelled(
            MODELS_AND_LISTS, definitions, resources=_schema_of(Resources, definitions)
        ),
        "rerankers": _labelled(
            RERANKERS,
            definitions,
            models=_one_or_many({"type": ["string", "null"]}),
            after={"anyOf": [{"type": "string"}, {"$ref": f"#/$defs/{RERANKERS.noun}"}]},
        ),
        "metrics": _labelled(METRICS, definitions),
    }
    for name in PROTOCOLS.built_in:
        study["properties"] |= _schema_of(PROTOCOLS.load(name).Options, definitions)["properties"]
    # A protocol of the user's may have keys of its own.
    study["if"] = {"properties": {"protocol": {"enum": list(PROTOCOLS.built_in)}}}
    study["then"] = {"propertyNames": {"enum": list(study["properties"])}}
    study["required"].append("models")
    used = {name: value for name, value in definitions.items() if not name.endswith("Grid")}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | root | {"title": "A driftcal config", "$defs": used}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
