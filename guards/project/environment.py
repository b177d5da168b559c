"""Finds the installed source of the dependencies that the policy follows."""

import sys
from pathlib import Path

from guards.policy.model import Policy
from guards.project.sources import Sources

_SITE_PATTERNS = ("lib/python*/site-packages", "lib/python*/dist-packages", "Lib/site-packages")


def add_followed(sources: Sources, policy: Policy, python: Path | None) -> list[str]:
    """Returns a fault for each dependency that is not there."""
    if not policy.follow:
        return []
    if python is not None and not python.exists():
        return [f"--python: {python} does not exist"]
    environment = python or policy.directory / ".venv"
    if environment.exists():
        sites, where = _site_directories(environment), str(python or ".venv")
    else:
        sites = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
        where = "the guard's own environment, and the project has no .venv; name another with --python"
    faults = []
    for name in policy.follow:
        for site in sites:
            sources.add_tree(site, "<site-packages>/", only=name.partition(".")[0], followed=True)
        if name not in sources.modules:
            faults.append(f"{policy.file}: follow: {name!r} is not installed in {where}")
    return faults


def _site_directories(python: Path) -> list[Path]:
    """`python` is an interpreter, an environment or a folder of packages. The interpreter is not run."""
    prefixes = [python] if python.is_dir() else [python.absolute().parent.parent, python.absolute().parent]
    sites = [
        site for prefix in prefixes for pattern in _SITE_PATTERNS for site in sorted(prefix.glob(pattern))
    ]
    for listing in [file for site in sites for file in sorted(site.glob("*.pth")) if file.is_file()]:
        lines = listing.read_text(encoding="utf-8", errors="replace").splitlines()
        editable = (
            listing.parent / line.strip()
            for line in lines
            if line.strip() and not line.startswith(("#", "import"))
        )
        sites += [folder for folder in editable if folder.is_dir()]
    return sites or ([python] if python.is_dir() else [])
