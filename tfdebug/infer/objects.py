"""The objects behind the facts: which node made each, what its attributes hold, and the live object, if any."""

from __future__ import annotations

import weakref
from collections.abc import MutableMapping
from types import BuiltinMethodType
from typing import Any

from tfdebug.core.facts import Fact, Layer, Opaque, Tensor
from tfdebug.core.shared_facts import distinct
from tfdebug.infer.graph import Function, Node
from tfdebug.infer.sizes import bulk, identity, parts
from tfdebug.infer.symbols import Remembered, Repeated, Symbol, observe
from tfdebug.infer.unrun_classes import UnrunClass
from tfdebug.libraries import models


class Objects:
    def __init__(self) -> None:
        self.made: dict[int, Node] = {}
        """By `id` of a tensor or layer. An `id` is reused, so an entry counts only if its fact still agrees."""
        self.alive: MutableMapping[int, Any] = {}
        """The models and functions of the code in hand. Never a tensor."""
        self._attributes: dict[tuple[int, str], Node] = {}
        self._holders: dict[tuple[int, str], set[int]] = {}
        self._classes: dict[int, weakref.ref[type]] = {}
        self.unrun_classes: dict[Node, UnrunClass] = {}
        self._unrun_methods: dict[int, dict[str, Function]] = {}
        self._aliases: dict[int, int] = {}
        """For a real object, the identity that it had when the interpreter made it."""
        self._described: dict[tuple[int, bool, bool], tuple[Any, Fact]] = {}
        self.bulk_observed = 0
        """Of running code, so far."""

    def observe(self, value: Any, read_values: bool, *, in_full: bool, is_running: bool) -> Fact:
        """While no code runs nothing changes, so each object is described once."""
        if type(value) is Remembered:
            return value.fact
        if is_running:
            fact = observe(value, read_values=read_values, in_full=in_full, met=self._meet_callable)
            self.bulk_observed += bulk(fact)
            return fact
        key = id(value), read_values, in_full
        if key not in self._described:
            self._described[key] = value, observe(value, read_values=read_values, in_full=in_full, met=self._meet)
        return self._described[key][1]

    def _meet(self, value: Any) -> None:
        self._classes[id(value)] = weakref.ref(type(value))
        self.alive[id(value)] = value

    def _meet_callable(self, value: Any) -> None:
        self._classes[id(value)] = weakref.ref(type(value))
        if callable(value) and type(value) is not BuiltinMethodType:
            self.alive[id(value)] = value

    def let_go(self) -> None:
        """Drops every real object, and the tensors' identities, which others will soon have."""
        self.alive, self._described = {}, {}
        self.made = {key: node for key, node in self.made.items() if not isinstance(node.fact, Tensor)}

    def forget_descriptions(self) -> None:
        self._described.clear()

    def behind(self, fact: Fact) -> Any:
        """The real object, or `None`."""
        return fact.target() if isinstance(fact, Symbol) else self.alive.get(identity(fact))

    def described_as(self, fact: Fact) -> Any:
        """The real object behind what was described in passing since code last ran, or `None`."""
        return self._described.get((identity(fact), False, False), (None, None))[0]

    def class_of(self, fact: Fact) -> type | None:
        reference = self._classes.get(identity(fact))
        return reference() if reference else None

    def unmade(self, cls: type) -> Opaque:
        """Stands for an object that is gone or was never made, with an identity that no real one has."""
        key = -len(self._classes) - 1
        self._classes[key] = weakref.ref(cls)
        return Opaque("object", key)

    def instance_of(self, cls: UnrunClass) -> Opaque:
        instance = self.unmade(cls.base)
        self._unrun_methods[instance.identity] = cls.methods
        return instance

    def unrun_method(self, owner: Fact, name: str) -> Function | None:
        return self._unrun_methods.get(identity(owner), {}).get(name)

    def recognise_unmade(self, predicted: Fact, seen: Fact) -> None:
        """Where a real object turns up in the place of an unmade one, it has that one's attributes."""
        if identity(predicted) < 0 < identity(seen):
            self._aliases[identity(seen)] = identity(predicted)
        elif isinstance(predicted, Layer) and isinstance(seen, Layer):
            self.recognise_unmade(predicted.config, seen.config)
        elif isinstance(predicted, dict) and isinstance(seen, dict):
            for key in predicted.keys() & seen.keys():
                self.recognise_unmade(predicted[key], seen[key])
        elif isinstance(predicted, Repeated) and isinstance(seen, tuple | list):
            for item in distinct(seen):
                self.recognise_unmade(predicted.item, item)
        elif isinstance(predicted, tuple | list) and isinstance(seen, tuple | list):
            for pair in zip(parts(predicted), parts(seen), strict=False):
                self.recognise_unmade(*pair)

    def attribute(self, owner: Fact, name: str) -> Node | None:
        key = identity(owner)
        return self._attributes.get((key, name)) or self._attributes.get((self._aliases.get(key, 0), name))

    def set_attribute(self, owner: Fact, name: str, node: Node) -> None:
        if key := identity(owner):
            self._attributes[key, name] = node
        if key and (cls := self.class_of(owner)):
            self._holders.setdefault((id(cls), name), set()).add(key)

    def attribute_of_original(self, owner: Fact, name: str) -> Node | None:
        """For what may be a copy: the attribute of the one object of its class that was seen to get it."""
        holders = self._holders.get((id(self.class_of(owner)), name), set())
        return self._attributes[next(iter(holders)), name] if len(holders) == 1 else None

    def attributes_of(self, key: int) -> list[Node]:
        owners = (key, self._aliases.get(key))
        return [node for (owner, _), node in self._attributes.items() if owner in owners]

    def returns_itself(self, owner: Fact, method: str) -> bool:
        cls = self.class_of(owner) if type(owner) is Opaque else None
        return cls is not None and models.returns_itself(cls, method)
