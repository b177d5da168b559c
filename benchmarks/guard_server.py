"""Times edits in a running language server, beside import-linter, and watches the server's memory.

    python benchmarks/guard_server.py PACKAGE_DIR PEERS_DIR FILE [--edits N]

The whole package is guarded. Each edit puts a new call of `input` into another function of FILE, which is a
path within the package, and waits for that file's diagnostics. All work is done on a copy.
"""

import argparse
import ast
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from guard_speed import copy_with_contract, lint_imports


class Editor:
    def __init__(self, root: Path) -> None:
        command = [sys.executable, "-m", "guards", "server"]
        self.server = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: object, **more: object) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        headers = dict(line.split(b": ") for line in iter(self.server.stdout.readline, b"\r\n"))
        return json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))

    def diagnostics(self, uri: str, version: int) -> list[Any]:
        while True:
            params = self.receive().get("params", {})
            if (params.get("uri"), params.get("version")) == (uri, version):
                return list(params["diagnostics"])

    def megabytes(self) -> int:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.server.pid)])) // 1024


def edited(text: str, function: ast.FunctionDef, number: int) -> str:
    lines, last = text.split("\n"), function.body[-1]
    first = min(each.lineno for each in (last, *getattr(last, "decorator_list", ())))
    lines.insert(first - 1, f"{' ' * last.col_offset}input({number})")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("package", "peers", "file"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--edits", type=int, default=500)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        package = copy_with_contract(arguments.package, arguments.peers, root)
        (root / "authority-guard.toml").write_text(f'[[scope]]\nmodules = ["{package.name}"]\n')
        file = package / arguments.file
        text, uri, editor = file.read_text(encoding="utf-8"), file.as_uri(), Editor(root)
        item = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        editor.send("textDocument/didOpen", {"textDocument": item})
        editor.diagnostics(uri, 0)
        lint_imports(root)
        functions = (each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.FunctionDef))
        chosen = cycle(each for each in functions if each.body[-1].lineno > each.lineno)
        seconds, linter, memory = [], [], []
        for version, function in enumerate(islice(chosen, arguments.edits), 1):
            change = {"textDocument": {"uri": uri, "version": version}}
            start = time.perf_counter()
            editor.send(
                "textDocument/didChange",
                change | {"contentChanges": [{"text": edited(text, function, version)}]},
            )
            found = editor.diagnostics(uri, version)
            seconds.append(time.perf_counter() - start)
            steps = (step["message"] for each in found for step in each.get("relatedInformation", ()))
            if "builtins.input" not in steps:
                sys.exit(f"the edit to {function.name} was not reported")
            linter.append(
                lint_imports(root).seconds
            )  # which also gives the server the pause that a person would
            memory.append(editor.megabytes())
        editor.server.kill()
    ours, theirs, fifth = statistics.median(seconds), statistics.median(linter), max(len(memory) // 5, 1)
    print(f"{ours / theirs:.2f} x import-linter at the median: {ours:.2f} s against {theirs:.2f} s")
    print(f"The slowest of {len(seconds)} edits took {max(seconds):.2f} s.")
    parts = (statistics.median(memory[start : start + fifth]) for start in range(0, len(memory), fifth))
    print("Memory in each fifth of them:", ", ".join(f"{each:.0f}" for each in parts), "MB")


if __name__ == "__main__":
    main()
