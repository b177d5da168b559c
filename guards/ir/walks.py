"""Recognises the loop that puts a directory walk in order, by sorting the folders that it will enter."""

import ast

from guards.ir.trees import last_name


def steers_walk(loop: ast.For) -> bool:
    """Whether it is `for _, folders, _ in walk(top)`, from the top down, and each pass sorts `folders`."""
    match loop.iter, loop.target:
        case ast.Call(function, [] | [_], keywords), ast.Tuple([_, ast.Name(folders), *_]):
            if last_name(function) not in ("walk", "fwalk") or not all(map(_keeps_direction, keywords)):
                return False
            for statement in loop.body:
                if _sorts(statement, folders):
                    return True
                if any(isinstance(each, ast.Continue) for each in ast.walk(statement)):
                    break
    return False


def _keeps_direction(keyword: ast.keyword) -> bool:
    is_true = isinstance(keyword.value, ast.Constant) and keyword.value.value is True
    return is_true or keyword.arg not in ("topdown", "top_down", None)


def _sorts(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), "sort"), [], [])):
            return target == name
        case ast.Assign(
            [ast.Subscript(ast.Name(target), ast.Slice(None, None, None))],
            ast.Call(ast.Name("sorted"), [_], []),
        ):
            return target == name
    return False
