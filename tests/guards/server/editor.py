"""An editor for the tests: pytest-lsp's client, with buffers."""

import asyncio
import inspect
import json
import sys
from contextlib import asynccontextmanager

import pytest_lsp
from lsprotocol import types

from guards.fixes.texts import split_lines

PATIENCE = 60  # seconds, after which a server that says nothing is taken to hang


class Editor:
    def __init__(self, root):
        self.root = root
        self.texts = {}
        self.registered = []
        self.client = pytest_lsp.make_test_lsp_client()
        self._version = 0
        self.client.feature(types.CLIENT_REGISTER_CAPABILITY)(
            lambda params: self.registered.extend(params.registrations)
        )

    def uri(self, name):
        return (self.root / name).as_uri()

    def shown(self, name):
        return list(self.client.diagnostics[self.uri(name)])

    def all_shown(self):
        return {uri: list(each) for uri, each in self.client.diagnostics.items() if each}

    async def answer(self, name, send):
        """Sends a notification or a request, and waits for the file's diagnostics, and all sent with them."""
        self.client.diagnostics.pop(self.uri(name), None)
        if inspect.isawaitable(sent := send()):
            await sent
        async with asyncio.timeout(PATIENCE):
            while self.uri(name) not in self.client.diagnostics:
                await asyncio.sleep(0.002)
            await self.catch_up()
        return self.shown(name)

    async def catch_up(self):
        """The server answers in order, so a reply comes after all that it had begun to send."""
        nowhere = types.TextDocumentIdentifier("untitled:closed")
        await self.client.text_document_hover_async(types.HoverParams(nowhere, types.Position(0, 0)))

    async def type(self, name, text=None, language=""):
        """Opens the file if it is not open."""
        is_open, self._version = name in self.texts, self._version + 1
        text = self.texts[name] = (self.root / name).read_bytes().decode() if text is None else text
        if is_open:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
            change = types.DidChangeTextDocumentParams(
                document, [types.TextDocumentContentChangeWholeDocument(text)]
            )
            return await self.answer(name, lambda: self.client.text_document_did_change(change))
        item = types.DidOpenTextDocumentParams(
            types.TextDocumentItem(self.uri(name), language, self._version, text)
        )
        return await self.answer(name, lambda: self.client.text_document_did_open(item))

    async def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        saved = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(self.uri(name)))
        return await self.answer(name, lambda: self.client.text_document_did_save(saved))

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(self.uri(name)))
        )

    def notice(self, name, change=types.FileChangeType.Changed):
        event = types.FileEvent(self.uri(name), change)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    def change_folders(self, *, added=(), removed=()):
        folders = (
            [types.WorkspaceFolder(self.uri(name), name) for name in each] for each in (added, removed)
        )
        self.client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(types.WorkspaceFoldersChangeEvent(*folders))
        )

    async def hover(self, name, line, character):
        document, position = types.TextDocumentIdentifier(self.uri(name)), types.Position(line, character)
        found = await self.client.text_document_hover_async(types.HoverParams(document, position))
        return found and found.contents.value

    async def actions(self, name, diagnostic):
        document, context = (
            types.TextDocumentIdentifier(self.uri(name)),
            types.CodeActionContext([diagnostic]),
        )
        return await self.client.text_document_code_action_async(
            types.CodeActionParams(document, diagnostic.range, context)
        )

    def findings(self):
        """All that is shown, as `findings_of` gives it. Columns agree while the lines are ASCII."""
        return sorted(
            (
                uri,
                each.range.start.line + 1,
                each.range.start.character + 1,
                each.code,
                each.message.split("\n")[0],
            )
            for uri, diagnostics in self.all_shown().items()
            for each in diagnostics
            if each.severity == types.DiagnosticSeverity.Error
        )

    def findings_of(self, output):
        """From what `check --format json` prints. Findings that read alike are shown once."""
        report = json.loads(output)
        assert not report["errors"], report["errors"]
        return sorted(
            (self.uri(each["path"]), each["line"], each["column"], each["rule"], each["message"])
            for each in report["findings"]
        )


def applied(text, edits):
    """Columns are in UTF-16."""
    lines = split_lines(text)

    def offset(position):
        line = "".join(lines[position.line : position.line + 1]).encode("utf-16-le")
        return len("".join(lines[: position.line]) + line[: 2 * position.character].decode("utf-16-le"))

    for edit in reversed(edits):
        text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
    return text


@asynccontextmanager
async def editing(root, capabilities=None):
    editor = Editor(root)
    await editor.client.start_io(sys.executable, "-m", "guards", "server")
    try:
        await editor.client.initialize_session(
            types.InitializeParams(capabilities or types.ClientCapabilities(), root_uri=root.as_uri())
        )
        yield editor
    finally:
        await editor.client.shutdown_session()
        await editor.client.stop()
