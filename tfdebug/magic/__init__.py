"""`%%tfcheck` and `%tfcheck`."""

from __future__ import annotations

from typing import Any

from tfdebug.magic.commands import Commands
from tfdebug.magic.hooks import Hooks

_ATTRIBUTE = "_tfdebug_hooks"


def load(shell: Any) -> None:
    unload(shell)
    hooks = Hooks(shell)
    hooks.install()
    shell.register_magics(Commands(shell, hooks))
    setattr(shell, _ATTRIBUTE, hooks)


def unload(shell: Any) -> None:
    if hooks := vars(shell).pop(_ATTRIBUTE, None):
        hooks.uninstall()
        for kind, name in (("line", "tfcheck"), ("line", "%tfcheck"), ("cell", "tfcheck")):
            shell.magics_manager.magics[kind].pop(name, None)
        shell.magics_manager.registry.pop(Commands.__name__, None)
