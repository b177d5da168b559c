"""The links that names, assignments and containers make."""

import ast
from collections.abc import Iterator

from guards.fixes.aliases.model import Link, Part, Place, Slot, Unseen, place_of, slot_of
from guards.fixes.trees import Function, Tree, Variable


def links_at(tree: Tree, node: ast.AST) -> Iterator[Link]:
    def named(name: str) -> Place:
        return place_of(tree, tree.variable(name, tree.scopes[node]))

    match node:
        case ast.Name(name):
            yield Link(named(name), node)
        case ast.Attribute(attr=name):
            yield Link(Slot(name), node)
        case ast.alias(name, other):
            yield Link(Slot(name), named(other or name))
        case ast.Assign(targets, value):
            yield from (_into(value, each) for each in targets)
        case ast.AnnAssign(target, _, ast.expr() as value):
            yield Link(value, target)
        case ast.NamedExpr(target, value):
            yield from (Link(value, target), Link(value, node))
        case ast.AugAssign(target, _, value):
            yield Link(value, target, least=1)
        case ast.For(target, source) | ast.AsyncFor(target, source) | ast.comprehension(target, source):
            yield Link(source, target, -1, least=1)
        case ast.arguments():
            for parameter, default in tree.defaults(node).items():
                yield Link(default, Variable(tree.parents[node], parameter.arg))
        case ast.arg(name):
            parameters = tree.parents[node]
            function = tree.parents[parameters]
            assert isinstance(parameters, ast.arguments)
            if isinstance(function, ast.Lambda) or node in (parameters.vararg, parameters.kwarg):
                yield Link(Unseen(), Variable(function, name))
        case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)) | ast.MatchMapping(rest=str(name)):
            yield Link(Unseen(), named(name))
        case ast.withitem(_, ast.expr() as target):
            yield Link(Unseen(), target)
        case ast.Return(ast.expr() as value) | ast.Yield(ast.expr() as value) | ast.YieldFrom(value):
            if isinstance(function := tree.function_of(node), Function):
                result, is_implicit = slot_of(tree, function, Part.RESULT), function.name.endswith("__")
                deeper, least = isinstance(node, ast.Yield), isinstance(node, ast.YieldFrom)
                yield Link(value, result, int(deeper), int(least), is_all=not is_implicit)
        case ast.expr():
            yield from _from_parts(node)


def _into(value: ast.expr, target: ast.expr) -> Link:
    """Unpacking a set iterates it."""
    return Link(value, target, least=int(isinstance(target, ast.Tuple | ast.List)))


def _from_parts(node: ast.expr) -> Iterator[Link]:
    match node:
        case ast.BoolOp(_, options):
            yield from (Link(each, node) for each in options)
        case ast.IfExp(_, one, other):
            yield from (Link(one, node), Link(other, node))
        case ast.Await(value):
            yield Link(value, node)
        case ast.BinOp(left, ast.Add() | ast.BitOr() | ast.Mult(), right):
            yield from (Link(left, node, least=1), Link(right, node, least=1))
        case ast.Starred(value):
            yield Link(value, node, -1, least=1)
        case ast.Subscript(container, index, context):
            yield Link(container, node, 0 if isinstance(index, ast.Slice) else -1, least=1)
            if isinstance(context, ast.Store):
                yield Link(index, container, 1)
        case ast.Tuple(items, ast.Store()) | ast.List(items, ast.Store()):
            yield from (Link(node, each, -1, least=1) for each in items)
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            yield from (Link(each, node, 1) for each in items)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                yield from (Link(key, node, 1), Link(value, node, 1)) if key else (Link(value, node),)
        case ast.ListComp(element) | ast.SetComp(element) | ast.GeneratorExp(element):
            yield Link(element, node, 1)
        case ast.DictComp(key, value):
            yield from (Link(key, node, 1), Link(value, node, 1))
