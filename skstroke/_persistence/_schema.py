"""Edits to a skops schema, the JSON tree that has a node for each object of a model.

Each function takes one node, and serves as the `object_hook` of `json.loads`.
"""

import json
from typing import Any

from skstroke._persistence._records import Record
from skstroke._persistence._trust import public_module

Node = dict[str, Any]

RECORD = f"{Record.__module__}.{Record.__name__}"


def type_name(node: Node) -> str:
    """Return the import path of the class or function that a node names."""
    return f"{node.get('__module__')}.{node.get('__class__')}"


def to_file(node: Node) -> Node:
    """Turn a node that skops wrote into that of a model file, which names nothing private."""
    if type_name(node) == RECORD:
        name, state = node["content"]["content"]
        return node | _node(json.loads(name["content"]), "ObjectNode", state)
    if type_name(node).startswith("skstroke."):
        node["__module__"] = public_module(node["__module__"], node["__class__"])
    elif node.get("__loader__") == "DictNode":
        # skops restores the key False, as in a `class_weight`, with `bool(key)`.
        kinds = (kind.get("__class__") for kind in node["key_types"]["content"])
        node["content"] = {
            "" if (kind, key) == ("bool", "false") else key: value
            for kind, (key, value) in zip(kinds, node["content"].items(), strict=True)
        }
    return node


def from_file(node: Node) -> Node:
    """Make skops load a `Record` in place of each estimator of ours and each distribution."""
    name = type_name(node)
    if node.get("__loader__") != "ObjectNode" or not name.startswith(("skstroke.", "scipy.stats.")):
        return node
    arguments = [_node("builtins.str", "JsonNode", json.dumps(name)), node["content"]]
    return node | _node(
        RECORD, "ConstructorFromReduceNode", _node("builtins.tuple", "TupleNode", arguments)
    )


def _node(path: str, loader: str, content: Any) -> Node:
    module, _, name = path.rpartition(".")
    return {"__module__": module, "__class__": name, "__loader__": loader, "content": content}
