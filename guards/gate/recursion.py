"""`check --recursive`: runs several policies, of which a bad one does not stop the others."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from guards.policy.checkout import Checkout
from guards.policy.locating import Finder
from guards.policy.model import Policy, PolicyError
from guards.policy.reading import load_policy
from guards.project.folders import Folders
from guards.project.sources import Sources
from guards.report.model import Report


def reports(
    paths: Sequence[Path],
    config: Path | None,
    checkout: Checkout,
    run: Callable[[Policy, Sequence[Path]], Report],
) -> Iterator[tuple[Path, Report]]:
    """Each policy's directory with its report: those below the paths, and the nearest at or above each."""
    finder, folders = Finder(checkout), Folders(checkout)
    selecting: dict[Path, list[Path]] = {}
    for path in paths:
        below = () if path.is_file() else folders.policies_below(path.resolve())
        for file in filter(None, (config or finder.nearest(path), *below)):
            selecting.setdefault(file.parent.resolve() / file.name, []).append(path)
    for folder, error in sorted(folders.failures.items()):  # it may hold a policy
        yield Path(folder), Report.of_problems(".", [f"cannot be listed: {error.strerror}"])
    shown = ", ".join(str(checkout.in_work_tree(path)) for path in paths)
    if not (selecting or folders.failures):
        raise PolicyError(f"no policy in, above or below {shown}; `authority-guard init` writes one")
    idle = 0
    for file, chosen in sorted(selecting.items()):
        try:
            if not config:
                finder.nearest(file.parent)  # which refuses a folder with two policies
            policy = load_policy(file, checkout=checkout)
            if any(file.is_relative_to(path.resolve()) for path in chosen):
                yield file.parent, run(policy, ())
            elif len(selecting) == 1 or (chosen := _guarded(policy, chosen)):
                yield file.parent, run(policy, chosen)
            else:
                idle += 1
        except PolicyError as error:
            yield file.parent, Report.of_problems(file.name, error.problems)
    if idle == len(selecting) and not folders.failures:
        raise PolicyError(f"no scope holds a module in {shown}")


def _guarded(policy: Policy, paths: Sequence[Path]) -> list[Path]:
    if policy.problems:
        raise PolicyError(policy.problems)
    sources = Sources(policy)
    touched = {name for name, each in sources.modules.items() if each.path and policy.may_guard_below(name)}
    return [path for path in paths if not touched.isdisjoint(sources.under(path))]
