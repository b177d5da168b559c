"""Keeps library code that a check runs away from other hosts, other programs and other people's files."""

import os
import sys
from pathlib import Path

REFUSED_EVENTS = (
    "socket.bind", "socket.connect", "socket.getaddrinfo", "socket.gethostby", "socket.getnameinfo",
    "socket.send", "subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system",
    "webbrowser.open",
)  # fmt: skip
CHANGING_EVENTS = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


def raise_fence(scratch: Path) -> None:
    """Holds for the rest of the process, in every thread, and while modules are imported too."""
    inside = f"{scratch.resolve()}{os.sep}"

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event.startswith(REFUSED_EVENTS):
            raise PermissionError(f"the check refuses {event}")
        is_writing = event == "open" and isinstance(arguments[2], int) and arguments[2] & WRITING
        if (is_writing or event.startswith(CHANGING_EVENTS)) and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if not path.startswith(inside) and path != os.devnull:
                raise PermissionError(f"the check refuses to change {path}")

    sys.addaudithook(audit)
