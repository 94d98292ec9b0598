"""Which variables a piece of code assigns, and where."""

from __future__ import annotations

import ast
from functools import lru_cache

from tfdebug.core.sources import Definition, Position, contains, end, start

LOOPS = (ast.For, ast.AsyncFor, ast.While)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_WALKED_NO_FURTHER = (ast.Name, ast.Constant, ast.expr_context, ast.operator, *_OWN_SCOPE)
_TAKE_OR_MOVE_ITEMS = ("pop", "popitem", "insert", "remove", "clear")
_IN_PLACE = "inplace"
_BIND_THEIR_NAME = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)


@lru_cache(maxsize=4096)
def walk_scope(root: ast.AST) -> tuple[ast.AST, ...]:
    """Like `ast.walk`, but not into the functions and classes that `root` defines."""
    found: list[ast.AST] = []
    pending = [root]
    while pending:
        site = pending.pop()
        found.append(site)
        if isinstance(site, ast.comprehension):
            pending += [site.iter, *site.ifs]
        elif site is root or not isinstance(site, _WALKED_NO_FURTHER):
            pending += ast.iter_child_nodes(site)
    return tuple(found)


def _bound_name(site: ast.AST) -> str | None:
    if isinstance(site, ast.Name) and not isinstance(site.ctx, ast.Load):
        return site.id
    if isinstance(site, ast.alias):
        return site.asname or site.name.partition(".")[0]
    if isinstance(site, ast.MatchMapping):
        return site.rest
    return site.name if isinstance(site, _BIND_THEIR_NAME) else None


@lru_cache(maxsize=4096)
def assigned(root: ast.AST) -> frozenset[str]:
    if isinstance(root, _OWN_SCOPE):
        return frozenset(filter(None, [_bound_name(root)]))
    return frozenset(filter(None, map(_bound_name, walk_scope(root))))


@lru_cache(maxsize=4096)
def mentioned(root: ast.AST) -> frozenset[str]:
    return frozenset(site.id for site in ast.walk(root) if isinstance(site, ast.Name))


@lru_cache(maxsize=4096)
def reads_in(root: ast.AST) -> tuple[ast.Name, ...]:
    return tuple(site for site in ast.walk(root) if isinstance(site, ast.Name) and isinstance(site.ctx, ast.Load))


@lru_cache(maxsize=256)
def imported(root: ast.AST) -> frozenset[str]:
    """The names that a module, or one of its top-level statements, imports."""
    sites = () if isinstance(root, _OWN_SCOPE) else walk_scope(root)
    return frozenset(filter(None, (_bound_name(site) for site in sites if isinstance(site, ast.alias))))


@lru_cache(maxsize=4096)
def needed(root: ast.AST) -> frozenset[str]:
    """The variables that it reads before it has assigned them."""
    ready: dict[str, Position] = {}
    for site in walk_scope(root):
        targets = site.targets if isinstance(site, ast.Assign) else [site.target] if isinstance(site, ast.For) else []
        position = end(site.iter if isinstance(site, ast.For) else site) if targets else (0, 0)
        for name in (name for target in targets for name in assigned(target)):
            ready[name] = min(position, ready.get(name, position))
    sites = list(ast.walk(root))
    stores = {site.target for site in sites if isinstance(site, ast.AugAssign)}
    names = (site for site in sites if isinstance(site, ast.Name))
    reads = (site for site in names if isinstance(site.ctx, ast.Load) or site in stores)
    return frozenset(site.id for site in reads if site.id not in ready or start(site) < ready[site.id])


def parameters(definition: Definition) -> list[ast.arg]:
    args = definition.args
    return [arg for arg in (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg) if arg]


@lru_cache(maxsize=1024)
def local_names(definition: Definition) -> frozenset[str]:
    sites = [site for site in walk_scope(definition) if site is not definition]
    outer = {name for site in sites if isinstance(site, ast.Global | ast.Nonlocal) for name in site.names}
    return frozenset({*filter(None, map(_bound_name, sites)), *(arg.arg for arg in parameters(definition))} - outer)


def default_values(function: Definition) -> dict[ast.arg, ast.expr]:
    args = function.args
    positional = zip([*args.posonlyargs, *args.args][::-1], args.defaults[::-1], strict=False)
    return {arg: value for arg, value in (*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True)) if value}


def last_assignments(body: list[ast.stmt], stop: ast.AST | None) -> dict[str, Position]:
    """Where each variable got the value that it has when the code has run as far as `stop`, or to its end."""
    found: dict[str, Position] = {}
    for statement in body:
        if stop and contains(statement, stop):
            for block in blocks(statement):
                is_inside = any(contains(inner, stop) for inner in block)
                if is_inside and isinstance(statement, LOOPS):  # an earlier turn may have assigned any of these
                    found |= dict.fromkeys(assigned(statement), start(block[0]))
                for target in loop_and_with_targets(statement) if is_inside else ():
                    found |= dict.fromkeys(assigned(target), start(target))
                # A branch that was not taken assigned nothing.
                if is_inside or not isinstance(statement, ast.If):
                    found |= last_assignments(block, stop)
        elif not stop or end(statement) <= start(stop):
            found |= dict.fromkeys(assigned(statement), end(statement))
    return found


@lru_cache(maxsize=4096)
def grown(root: ast.AST) -> frozenset[str]:
    """The lists that it adds to."""
    names = set()
    for site in () if isinstance(root, _OWN_SCOPE) else walk_scope(root):
        match site:
            case ast.Attribute(ast.Name(name), "append" | "extend"):
                names.add(name)
    return frozenset(names)


@lru_cache(maxsize=4096)
def changed_in_place(root: ast.AST) -> frozenset[str]:
    """The variables whose objects it may change: it stores into them, or calls a method for its effect alone."""
    names = set()
    for site in () if isinstance(root, _OWN_SCOPE) else walk_scope(root):
        match site:
            case ast.Expr(ast.Call(ast.Attribute(owner))) | ast.Attribute(owner, _, ast.Store()):
                names.add(base_name(owner))
            case ast.Subscript(owner, _, ast.Store()):
                names.add(base_name(owner))
            case ast.Call(ast.Attribute(owner, method)) if method in _TAKE_OR_MOVE_ITEMS:
                names.add(base_name(owner))
    return frozenset(filter(None, names))


@lru_cache(maxsize=4096)
def added_to(root: ast.AST) -> frozenset[str]:
    """The lists and the models that it makes longer."""
    names = set(grown(root))
    for site in () if isinstance(root, _OWN_SCOPE) else walk_scope(root):
        match site:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add"))):
                names.add(name)
    return frozenset(names)


@lru_cache(maxsize=4096)
def built_on(root: ast.AST) -> frozenset[str]:
    """The variables that are different after each time that it runs: it adds to them, or reshapes them in place."""
    names = set(added_to(root))
    for site in () if isinstance(root, _OWN_SCOPE) else walk_scope(root):
        match site:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method[-1] == "_":
                names.add(name)
    return frozenset(names)


@lru_cache(maxsize=4096)
def used_up(root: ast.AST) -> frozenset[str]:
    """The variables that must be made anew before it can run again as it did."""
    names: set[str | None] = set(built_on(root))
    for site in () if isinstance(root, _OWN_SCOPE) else walk_scope(root):
        match site:
            case ast.Call(ast.Attribute(owner, method), _, keywords):
                if method in _TAKE_OR_MOVE_ITEMS or any(keyword.arg == _IN_PLACE for keyword in keywords):
                    names.add(base_name(owner))
            case ast.AugAssign(ast.Subscript() | ast.Attribute() as target) | (ast.Subscript(ctx=ast.Del()) as target):
                names.add(base_name(target))
            case ast.Assign([ast.Subscript() | ast.Attribute() as target], value) if _reads_back(target, value):
                names.add(base_name(target))
    return frozenset(filter(None, names))


def _reads_back(target: ast.Subscript | ast.Attribute, value: ast.expr) -> bool:
    """Whether `d["x"] = ...` reads anything of `d` but its other named entries."""
    name, key = base_name(target), getattr(getattr(target, "slice", None), "value", None)
    others = set()
    for site in ast.walk(value):
        match site:
            case ast.Subscript(owner, ast.Constant(str(other))) if other != key:
                others.add(owner)
    return any(isinstance(site, ast.Name) and site.id == name and site not in others for site in ast.walk(value))


def base_name(site: ast.expr) -> str | None:
    """`model` for `model.layers[0].weight`."""
    while isinstance(site, ast.Attribute | ast.Subscript):
        site = site.value
    return site.id if isinstance(site, ast.Name) else None


def loop_and_with_targets(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.For | ast.AsyncFor):
        return [statement.target]
    return [item.optional_vars for item in getattr(statement, "items", []) if item.optional_vars]


def blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements inside a compound statement, in the order written."""
    if isinstance(statement, _OWN_SCOPE):
        return []
    clauses = [*getattr(statement, "handlers", []), *getattr(statement, "cases", [])]
    found = [getattr(statement, "body", []), *(clause.body for clause in clauses)]
    return [block for block in (*found, getattr(statement, "orelse", []), getattr(statement, "finalbody", [])) if block]
