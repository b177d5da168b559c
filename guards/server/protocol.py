"""The conversation with the editor, on standard input and output."""

import asyncio
import gc
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage, RPCRequest
from pygls.uris import to_fs_path

from guards.gate import engine
from guards.policy.locating import TOOL
from guards.project import cache
from guards.report.version import version
from guards.server.documents import Document, Language
from guards.server.session import Editor, Session, Verdict

_Result = TypeVar("_Result")

_PYTHON = (".py", ".pyw")
_BEYOND_ASCII = re.compile(r"(?:%[89a-f][0-9a-f])+", re.IGNORECASE)
_NEVER_READ = frozenset({cache.FOLDER, ".git", "__pycache__"})
_QUICK_COLLECTIONS = 7  # of new objects alone, between two that also walk all that is kept warm


def serve(config: Path | None, options: engine.Options) -> bool:
    """Returns when the editor leaves: true if it asked the server to shut down first."""
    sync = types.TextDocumentSyncKind.Full  # pygls splits lines at form feeds
    server = LanguageServer(TOOL, version(), sync, protocol_cls=_Protocol)
    with ThreadPoolExecutor(1) as thread:
        conversation = _Conversation(server, Session(config, options), thread)
        gc.freeze()
        gc.disable()  # it is run after each answer instead
        server.start_io()
        thread.shutdown(cancel_futures=True)
    return conversation.is_shut_down


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: RPCMessage) -> None:
        """pygls drops a request that comes after `shutdown`, and the editor would wait for its answer."""
        if self._shutdown and isinstance(message, RPCRequest):
            error = JsonRpcInvalidRequest("The server has been shut down.")
            self._send_response(message.id, error=error.to_response_error())
        else:
            super().handle_message(message)


class _Conversation:
    def __init__(self, server: LanguageServer, session: Session, thread: ThreadPoolExecutor) -> None:
        self.is_shut_down = False
        self._server = server
        self._session = session
        self._thread = thread
        self._documents: dict[str, Document] = {}
        """By URI, with the one that changed last at the end."""
        self._saves = 0
        self._owed: set[str] = set()
        """The documents that get an answer even if it is the same as before."""
        self._closed: set[Path] = set()
        """Since the last answer. An editor may drop a file's diagnostics as it closes it, as Neovim does."""
        self._shown = Verdict()
        self._generations = cycle([2] + [1] * _QUICK_COLLECTIONS)
        self._checking: asyncio.Task[None] | None = None
        quick_fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix])
        handlers: list[tuple[str, Callable[..., Any], object]] = [
            (types.INITIALIZED, self._begin, None),
            (types.SHUTDOWN, self._end, None),
            (types.TEXT_DOCUMENT_DID_OPEN, self._open, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._change, None),
            (types.TEXT_DOCUMENT_DID_SAVE, self._save, None),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._close, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._notice, None),
            (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda params: self._check_again(), None),
            (types.TEXT_DOCUMENT_HOVER, self._hover, None),
            (types.TEXT_DOCUMENT_CODE_ACTION, self._actions, quick_fixes),
        ]
        for method, handler, options in handlers:
            server.feature(method, options)(_as_function(handler))

    def _offers(self, capability: str) -> Any:
        """None if the editor says nothing of it, or of the table that it is in."""
        found: Any = self._server.client_capabilities
        for name in capability.split("."):
            found = found and getattr(found, name)
        return found

    def _begin(self, params: types.InitializedParams) -> None:
        workspace = self._server.workspace
        if workspace.root_uri and not workspace.folders:
            workspace.add_folder(types.WorkspaceFolder(workspace.root_uri, "root"))
        if self._offers("workspace.did_change_watched_files.dynamic_registration"):
            watchers = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            registration = types.Registration(TOOL, types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers)
            self._server.client_register_capability(types.RegistrationParams([registration]))
        self._check_again()

    def _end(self, params: None) -> None:
        self.is_shut_down = True

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := _path_of(item.uri):
            language = _language_of(path, item.language_id)
            document = Document(item.uri, path, item.text, item.version, language)
            self._documents[item.uri] = document.compared_with_disk()
            self._check_again(item.uri)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        item = params.text_document
        if item.uri in self._documents and params.content_changes:
            document = self._documents.pop(item.uri).edited(params.content_changes[-1].text, item.version)
            self._documents[item.uri] = document.compared_with_disk()
            self._owed.add(item.uri)
            self._wake()

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        uri = params.text_document.uri
        if uri in self._documents:
            self._documents[uri] = self._documents[uri].compared_with_disk()
        self._check_again(uri)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._documents.pop(params.text_document.uri, None):
            self._closed.add(document.path)
        self._check_again()

    def _notice(self, params: types.DidChangeWatchedFilesParams) -> None:
        """A folder, a script or a file of contracts may have any name, so a suffix rules nothing out.

        A check writes to the cache, and that must not start another.
        """
        paths, folders = filter(None, (_path_of(each.uri) for each in params.changes)), self._folders()
        if any(_may_be_read(each, folders) for each in paths):
            self._check_again()

    def _check_again(self, *owed: str) -> None:
        self._saves += 1
        self._owed.update(owed)
        self._wake()

    def _wake(self) -> None:
        if self._checking is None or self._checking.done():
            self._checking = asyncio.ensure_future(self._check())

    def _folders(self) -> tuple[Path, ...]:
        uris = [each.uri for each in self._server.workspace.folders.values()]
        return tuple(filter(None, map(_path_of, uris)))

    def _editor(self) -> Editor:
        return Editor(
            {each.file: each for each in self._documents.values()},
            self._folders(),
            self._server.workspace.position_encoding or types.PositionEncodingKind.Utf16,
            self._saves,
        )

    async def _ask(self, question: Callable[[], _Result]) -> _Result:
        """The engine leaves its cycles uncollected. They are cleared away once the answer is out."""
        answer = await asyncio.get_running_loop().run_in_executor(self._thread, question)
        asyncio.get_running_loop().call_soon(self._thread.submit, gc.collect, next(self._generations))
        return answer

    async def _check(self) -> None:
        """Edits that come during a check are taken together by the next. Places in old text are not sent."""
        checked, owed = None, set[str]()
        while ((editor := self._editor()) != checked or self._owed) and not self.is_shut_down:
            checked, owed, self._owed = editor, owed | self._owed, set()
            try:
                verdict = await self._ask(partial(self._session.verdict, editor))
            except Exception as error:
                verdict = Verdict(self._shown.diagnostics, {f"It failed, so nothing was checked: {error!r}"})
            if self._editor().documents == editor.documents and not self.is_shut_down:
                self._publish(verdict, owed)
                owed = set()

    def _publish(self, verdict: Verdict, owed: set[str]) -> None:
        """A file that was saved during the check waits for the next."""
        old, new = self._shown.diagnostics, verdict.diagnostics
        changed = {uri for uri in {*old, *new} if old.get(uri) != new.get(uri)}
        if self._closed:
            changed.update(uri for uri in new if _path_of(uri) in self._closed)
            self._closed.clear()
        for uri in _in_order(changed - self._owed, owed - self._owed, new.keys()):
            document = self._documents.get(uri)
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, new.get(uri, []), document.version if document else None)
            )
        for warning in sorted(verdict.warnings - self._shown.warnings):
            self._server.window_show_message(
                types.ShowMessageParams(types.MessageType.Warning, f"{TOOL}: {warning}")
            )
        self._shown = verdict

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        """It reads the disk, which may have changed unannounced. So the diagnostics are renewed with it."""
        document = self._documents.get(params.text_document.uri)
        if document is None:
            return None
        self._check_again()
        markdown = types.MarkupKind.Markdown in (self._offers("text_document.hover.content_format") or ())
        return await self._ask(
            partial(self._session.hover, self._editor(), document, params.position, markdown=markdown)
        )

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """A fix reads the disk too. Editors ask at each move of the cursor, mostly with nothing to fix."""
        document, kinds = self._documents.get(params.text_document.uri), params.context.only
        if document is None or (kinds and types.CodeActionKind.QuickFix not in kinds):
            return []
        if params.context.diagnostics:
            self._check_again()
        versioned = bool(self._offers("workspace.workspace_edit.document_changes"))
        editor = self._editor()
        found = await self._ask(
            partial(self._session.actions, editor, document, params.range, versioned=versioned)
        )
        return found if self._editor().documents == editor.documents else []  # or they would edit other text


def _may_be_read(path: Path, folders: Iterable[Path]) -> bool:
    """The names of the folders above the workspace do not count."""
    inside = [path.relative_to(each) for each in folders if path.is_relative_to(each)]
    return any(_NEVER_READ.isdisjoint(each.parts) for each in inside or [path])


def _in_order(changed: set[str], owed: set[str], faulty: Set[str]) -> Iterator[str]:
    """The owed come last, so an editor that has heard of the document that it edited has heard of all.

    The clean come first, since a file that was closed may go on under another spelling of its URI.
    """
    yield from sorted(changed - owed, key=lambda uri: (uri in faulty, uri))
    yield from sorted(owed)


def _as_function(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """pygls sets attributes on a handler, which a bound method does not allow."""

    async def waiting(params: Any) -> Any:
        return await handler(params)

    return waiting if inspect.iscoroutinefunction(handler) else lambda params: handler(params)


def _language_of(path: Path, stated: str) -> Language | None:
    if path.suffix in _PYTHON or (stated == "python" and path.suffix != ".ipynb"):
        return Language.PYTHON
    return Language.TOML if path.suffix == ".toml" or stated == "toml" else None


def _path_of(uri: str) -> Path | None:
    """None for what is no file, such as an editor's scratch buffer.

    pygls would take `localhost` for a share, and lose the bytes of a name that is not UTF-8.
    """
    uri = _BEYOND_ASCII.sub(lambda found: unquote(found[0], errors="surrogateescape"), uri)
    path = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    return Path(path) if path and "\0" not in path else None
