"""What a run says about a scope as a whole."""

from collections.abc import Iterator

from guards.infer.widening import LARGE_SCOPE
from guards.policy.model import Scope
from guards.policy.names import within
from guards.policy.wording import counted
from guards.reach.admission import MOST_HANDLING
from guards.reach.graph import Strain
from guards.rules.extent import PACKAGE_FILE
from guards.rules.scope_graph import ScopeGraph


def remarks(graph: ScopeGraph) -> Iterator[str]:
    scope, strain = graph.scope, max(graph.calls.strain, graph.imports.strain)
    if graph.guarded.is_large:
        yield (
            f"scope {scope.name!r} holds more than {LARGE_SCOPE // 10**6} MB of code, so sets and shared "
            "containers are not followed from one of its functions into another"
        )
    elif strain is not Strain.NONE:
        yield (
            f"scope {scope.name!r} reaches so much code that some objects were matched by name, and a set, "
            "a shared object or None in one may have been missed; a smaller scope is checked more exactly"
        )
    if strain is Strain.LOSES_HANDLES:
        yield (
            f"scope {scope.name!r} reaches more than {MOST_HANDLING} calls that pass a handle, such as a "
            "path, so further calls are followed without theirs"
        )
    for entry in scope.allow_import_time:
        if covered := sum(name != entry and within(name, entry) for name in graph.selected):
            yield (
                f"allow-import-time: {entry!r} also excuses the top levels of "
                f"{counted(covered, 'guarded module')} below it; '{entry}{PACKAGE_FILE}' is that one file"
            )


def none_found(scope: Scope) -> str:
    view = scope.view
    what = f"workflow for {view.framework.title}" if view.framework else "entry point"
    return (
        f"scope {scope.name!r} has no {what}: outside the test modules, nothing is decorated with, "
        f"or inherits from, {' or '.join(view.entry_points)}"
    )
