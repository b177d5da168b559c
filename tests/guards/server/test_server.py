"""The server, as an editor meets it. Starting one is slow, so the tests share it, each with a project."""

import asyncio
import json
import os
import random
import subprocess
import sys

import pytest
import pytest_asyncio
from lsprotocol import types

import guards
from guards.report.formats import json_report
from guards.server.documents import Document, Drafts, Language
from guards.server.pages import Page
from guards.server.visits import Visits
from tests.guards.server.editor import PATIENCE, applied, editing
from tests.guards.surface.projects import LEAKY, POLICY, run, write

shared = pytest.mark.asyncio(loop_scope="module")

PURE = "def today():\n    return 0\n"
OFFERS = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True),
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True),
    ),
    text_document=types.TextDocumentClientCapabilities(
        hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
    ),
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def server(tmp_path_factory):
    async with editing(tmp_path_factory.mktemp("empty"), OFFERS) as editor:
        yield editor


@pytest.fixture
def editor(server, tmp_path):
    server.root = write(tmp_path / "a b", LEAKY)
    server.client.diagnostics.clear()
    yield server
    for policy in list(server.root.rglob("*.toml")):
        policy.unlink()
    for name in list(server.texts):
        server.close(name)


@shared
async def test_an_unsaved_helper_shows_in_the_guarded_file(editor):
    assert await editor.type("dates.py") == []
    (found,) = editor.shown("core.py")
    assert (found.code, str(found.range)) == ("time", "4:11-4:16")
    assert [
        (each.message, each.location.uri, each.location.range.start.line)
        for each in found.related_information
    ] == [
        ("core.stamp", editor.uri("core.py"), 4),
        ("dates.today", editor.uri("dates.py"), 4),
        ("time.time", editor.uri("dates.py"), 4),
    ]
    await editor.type("dates.py", PURE)
    assert editor.shown("core.py") == []
    assert await editor.answer("core.py", lambda: editor.close("dates.py")) == [found]


@shared
async def test_clean_files_are_told_first_and_the_edited_one_last(editor):
    write(editor.root, {"authority-guard.toml": POLICY.replace('"core"', '"core", "zone"')})
    write(editor.root, {"zone.py": "from dates import now\ndef f():\n    return now()\n"})
    await editor.type("dates.py", PURE + LEAKY["dates.py"].replace("today", "now"))
    editor.client.diagnostics.clear()
    await editor.type("dates.py", LEAKY["dates.py"] + PURE.replace("today", "now"))
    assert list(editor.client.diagnostics) == [editor.uri(f"{each}.py") for each in ("zone", "core", "dates")]


@shared
async def test_a_syntax_error_keeps_the_last_result_until_it_is_saved(editor):
    await editor.type("core.py", f"\n{LEAKY['core.py']}")
    (found,) = await editor.type("core.py", f"def (\n\n{LEAKY['core.py']}")
    assert (found.code, str(found.range)) == ("time", "6:11-6:16")
    assert await editor.actions("core.py", found) == ()
    (error,) = await editor.save("core.py")
    assert error.message.startswith("does not parse")


@shared
async def test_a_fix_and_a_waiver_after_an_emoji_and_a_form_feed(editor):
    text = '\f# \u2028\r\ndef label(names):\r\n    return "😀", ",".join(set(names))'
    (found,) = await editor.type("core.py", text)
    assert (found.range.start.line, found.range.start.character) == (2, len('    return "..", '))
    fix, waive = await editor.actions("core.py", found)
    fixed, waived = (applied(text, each.edit.document_changes[0].edits) for each in (fix, waive))
    assert fix.is_preferred and fixed == text.replace("set(names)", "sorted(set(names))")
    assert await editor.type("core.py", fixed) == []
    assert waived == text.replace("    return", "    # authority: allow[order] \r\n    return")
    assert any("gives no reason" in each.message for each in await editor.type("core.py", waived))
    assert await editor.type("core.py", waived.replace("] ", "] only logged")) == []


@shared
async def test_hover_keeps_source_as_text(editor):
    await editor.type(
        "dates.py", LEAKY["dates.py"].replace("time()", "time()  # ``` <b>") + PURE.replace("today", "zero")
    )
    await editor.type("core.py")
    on_definition, on_call = await editor.hover("core.py", 3, 5), await editor.hover("core.py", 4, 12)
    assert on_definition.startswith("````text\ntime: core.stamp reaches the clock\n")
    assert on_definition.endswith("# ``` <b>\n    time.time\n````")
    assert "time: dates.today reaches the clock" in on_call
    assert "dates.zero reaches no authority." in await editor.hover("dates.py", 5, 5)
    assert await editor.hover("core.py", 4, 5) is None


@shared
async def test_the_policy_and_the_baseline_are_watched(editor):
    await editor.type("core.py")
    assert [each.method for each in editor.registered] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]

    async def after(name, text):
        write(editor.root, {name: text})
        return await editor.answer(policy, lambda: editor.notice(name))

    policy, baseline = "authority-guard.toml", "authority-baseline.json"
    for text, line, words in [(f"{POLICY}alow = []\n", 2, "'alow'"), ("\n[[scope]\n", 1, "not valid TOML")]:
        (fault,) = await after(policy, text)
        assert fault.range.start.line == line and words in fault.message
    assert "is being checked" in editor.client.messages[-1].message
    assert await after(policy, POLICY) == []
    (fault,) = await after(baseline, "{")
    assert fault.message.startswith(f"{baseline}:1: is not valid JSON")
    (finding,) = editor.root.joinpath(baseline).unlink() or guards.check(editor.root).findings
    entry = f'"symbol": "", "rule": "time", "authority": "", "fingerprint": "{finding.fingerprint}"'
    assert await after(baseline, f'{{"version": 2, "findings": [{{{entry}, "occurrences": 1}}]}}') == []
    assert await editor.save("core.py") == []


@shared
@pytest.mark.parametrize("name", ["core/x.py", "core/new/v1.2/x.py", "src/core/x.py", "lib/core/x.py"])
async def test_an_unsaved_file_in_a_new_folder_is_checked(editor, name):
    (editor.root / "core.py").unlink()
    write(editor.root, {"pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]\n'})
    (found,) = await editor.type(name, LEAKY["dates.py"])
    assert found.code == "time" and editor.all_shown() == {editor.uri(name): [found]}
    assert not (editor.root / name).parent.exists()
    (editor.root / name).parent.mkdir(parents=True)
    assert await editor.save(name) == [found]


@shared
async def test_an_unsaved_script_is_known_by_its_first_line(editor):
    (editor.root / "core.py").unlink()
    write(editor.root, {"core/__init__.py": ""})
    (found,) = await editor.type("core/job", f"#!/usr/bin/python\n{LEAKY['dates.py']}", "python")
    assert found.code == "time"
    assert await editor.type("core/job", f"#!/bin/sh\n{LEAKY['dates.py']}") == []


@shared
async def test_a_nested_policy_is_run_and_not_said_to_be_left_out(editor):
    write(editor.root / "below", LEAKY)
    await editor.type("core.py")
    await editor.type("below/core.py")
    assert editor.all_shown().keys() == {editor.uri("core.py"), editor.uri("below/core.py")}


@shared
async def test_a_workspace_below_a_folder_of_git_is_watched(editor):
    write(editor.root / ".git/work", LEAKY)
    guarded = ".git/work/core.py"
    assert await editor.answer(guarded, lambda: editor.change_folders(added=[".git/work"]))
    write(editor.root, {".git/work/dates.py": PURE})
    assert await editor.answer(guarded, lambda: editor.notice(".git/work/dates.py")) == []
    editor.change_folders(removed=[".git/work"])


@shared
@pytest.mark.parametrize(("name", "moved"), [("core/v1.2/x.py", "core/v1.2"), ("core/job.cgi",) * 2])
async def test_a_file_event_counts_whatever_the_name(editor, tmp_path, name, moved):
    (editor.root / "core.py").unlink()
    write(editor.root, {"core/__init__.py": "", name: f"#!/usr/bin/python\n{LEAKY['dates.py']}"})
    await editor.type("dates.py")
    (found,) = editor.shown(name)
    (editor.root / moved).rename(tmp_path / "away")
    assert await editor.answer(name, lambda: editor.notice(moved, types.FileChangeType.Deleted)) == []
    (tmp_path / "away").rename(editor.root / moved)
    assert await editor.answer(name, lambda: editor.notice(moved, types.FileChangeType.Created)) == [found]


@shared
@pytest.mark.parametrize("folder", ["", "below"])
async def test_a_removed_folder_takes_its_findings_with_it(editor, folder):
    (editor.root / folder).mkdir(exist_ok=True)
    assert await editor.answer("core.py", lambda: editor.change_folders(added=[folder]))
    assert await editor.answer("core.py", lambda: editor.change_folders(removed=[folder])) == []


@shared
async def test_a_removed_root_is_checked_until_its_last_file_is_closed(tmp_path):
    async with editing(write(tmp_path, LEAKY)) as editor:
        await editor.type("dates.py")
        editor.change_folders(removed=[""])
        await editor.save("dates.py")
        assert editor.shown("core.py")
        assert await editor.answer("core.py", lambda: editor.close("dates.py")) == []


def test_a_closed_file_is_forgotten_only_with_its_last_folder(tmp_path):
    outer, inner, link, loose = (tmp_path / each for each in ("outer", "outer/inner", "link", "x.py"))
    link.symlink_to(outer)
    visits, files = Visits(), [link / "inner/x.py", inner / "x.py", loose]
    visits.places([outer, inner], files)
    assert visits.places([outer], []) == [outer, *files]
    assert visits.places([], []) == [loose]


@shared
@pytest.mark.parametrize(
    ("name", "good"),
    [("authority-guard.toml", POLICY), ("pyproject.toml", POLICY.replace("[[", "[[tool.authority-guard."))],
)
async def test_an_unsaved_policy_is_checked(editor, name, good):
    (editor.root / "authority-guard.toml").unlink()
    write(editor.root, {name: good})
    assert await editor.type(name, f"{good}allow = [") == []
    (found,), warnings = editor.shown("core.py"), len(editor.client.messages)
    for text in (f'{good}allow = ["time"]\n', f'{good}allow = ["time", '):
        assert await editor.type(name, text) == editor.shown("core.py") == []
    for text, line in [(f"{good}alow = []\n", 2), (f"[\n{good}alow = []\n", 3)]:
        (fault,) = await editor.type(name, text)
        assert fault.range.start.line == line and "'alow'" in fault.message
    await editor.answer(name, lambda: editor.close(name))
    assert (editor.shown("core.py"), editor.shown(name)) == ([found], [])
    assert len(editor.client.messages) == warnings
    await editor.type(name, f"[\n{good}")
    (fault,) = await editor.save(name)
    assert "not valid TOML" in fault.message


@shared
async def test_an_unsaved_pyproject_gives_its_policy_and_its_roots(editor):
    (editor.root / "authority-guard.toml").unlink()
    write(editor.root, {"pyproject.toml": "", "lib/shop.py": LEAKY["dates.py"]})
    text = '[tool.maturin]\npython-source = "lib"\n[[tool.authority-guard.scope]]\nmodules = ["shop"]\n'
    assert await editor.type("pyproject.toml", text) == []
    assert [each.code for each in editor.shown("lib/shop.py")] == ["time"]


@shared
async def test_a_new_policy_counts_once_it_is_saved(editor):
    assert await editor.type("below/authority-guard.toml", "alow = []\n") == []
    (editor.root / "below").mkdir()
    assert any("'alow'" in each.message for each in await editor.save("below/authority-guard.toml"))


@shared
async def test_hover_and_actions_bring_the_diagnostics_up_to_the_disk(editor):
    (found,) = await editor.type("core.py")
    write(editor.root, {"dates.py": PURE})
    assert await editor.answer("core.py", lambda: editor.hover("core.py", 3, 5)) == []
    assert "reaches no authority" in await editor.hover("core.py", 3, 5)
    write(editor.root, LEAKY)
    assert await editor.save("core.py") == [found]
    write(editor.root, {"authority-guard.toml": f'{POLICY}allow = ["time"]\n'})
    assert await editor.answer("core.py", lambda: editor.actions("core.py", found)) == []
    assert await editor.actions("core.py", found) == ()


@shared
async def test_any_edits_end_as_a_fresh_check_does(editor, tmp_path):
    bodies = [
        "0",
        "time.time()",
        "random.random()",
        "list({'a', 'b'})",
        "dates.f()",
        "other.f()",
        "(",
        "G[0]",
    ]
    bodies.append("time.time()  # authority: allow[time] why not")

    def source(body):
        return f"import random, time, dates, other\nG = [0]\ndef f():\n    return {body}\n"

    choose, files = random.Random(14).choice, dict.fromkeys(("core.py", "dates.py", "other.py"), source("0"))
    write(editor.root, files)
    results = set()
    for _ in range(25):
        name, body = choose(list(files)), choose(bodies)
        await editor.type(name, source(body))
        if body != "(":
            files[name] = source(body)
            fresh = write(tmp_path / "fresh", {"authority-guard.toml": POLICY, **files})
            assert editor.findings() == editor.findings_of(
                json_report.render(guards.check(fresh, cache=False))
            )
            results.add(tuple(editor.findings()))
    assert len(results) > 3


@shared
async def test_a_plain_editor_gets_no_watcher_and_its_own_columns(tmp_path):
    utf8 = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=["utf-8"]))
    async with editing(write(tmp_path, LEAKY), utf8) as plain:
        (found,) = await plain.type("core.py", 'from dates import today\nX = lambda: ("😀", today())\n')
        assert found.range.start.character == len('X = lambda: ("....", ')
        write(tmp_path, {"dates.py": PURE})
        assert await plain.save("core.py") == []
        assert plain.registered == []


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 10), ("utf-16", 5), ("utf-32", 4)])
def test_columns_count_a_byte_order_mark_that_the_editor_shows(tmp_path, encoding, width):
    document = Document("", tmp_path, "\ufeff😀é x", 1, Language.PYTHON)
    page = Page("", document, document.encoded(), encoding)
    start = page.range(1, 4).start
    assert (start.character, page.column(start)) == (width, 3)


def test_only_the_server_imports_pygls(tmp_path):
    program = (
        "import sys, guards.cli.commands, guards.cli.fixing; print({'pygls', 'lsprotocol'} & {*sys.modules})"
    )
    assert run(sys.executable, "-c", program, cwd=tmp_path).out == "set()\n"


def test_a_version_that_came_and_went_during_a_check_is_the_last_good_one(tmp_path):
    drafts, first = Drafts(), Document("uri", tmp_path / "a.py", "a = 1\n", 1, Language.PYTHON)
    drafts.sources({first.file: first})
    last = first.edited("a = 2\n", 2).edited("a = (\n", 3).edited("a = ((\n", 4)
    assert drafts.sources({first.file: last}) == {first.file: b"a = 2\n"}


@shared
@pytest.mark.parametrize(("separator", "offered"), [("é", 2), ("→", 1)])
async def test_no_fix_loses_a_character_that_the_encoding_lacks(editor, separator, offered):
    text = f"# coding: latin-1\r\ndef f(tags: set[str]):\r\n    return '{separator}'.join(tags)\r\n"
    (finding,) = await editor.type("core/new.py", text)
    assert len(await editor.actions("core/new.py", finding)) == offered


@shared
async def test_a_waiver_is_offered_before_a_last_semicolon(editor):
    text = "import time\ndef f():\n    x = 1; time.time();\n"
    (finding,) = await editor.type("core/new.py", text)
    (action,) = await editor.actions("core/new.py", finding)
    assert applied(text, action.edit.document_changes[0].edits).endswith(";  # authority: allow[time] \n")


def test_a_request_after_shutdown_is_refused():
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "shutdown"},
        {"id": 3, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = (json.dumps({"jsonrpc": "2.0", **each}) for each in messages)
    sent = "".join(f"Content-Length: {len(each)}\r\n\r\n{each}" for each in bodies).encode()
    command = [sys.executable, "-m", "guards", "server"]
    done = subprocess.run(command, input=sent, capture_output=True, timeout=PATIENCE, check=True)
    last = json.loads(done.stdout.rpartition(b"\r\n")[2])
    assert (last["id"], last["error"]["code"]) == (3, types.ErrorCodes.InvalidRequest)


@shared
async def test_a_closed_file_is_told_its_findings_again(editor):
    (found,) = await editor.type("core.py")
    assert await editor.answer("core.py", lambda: editor.close("core.py")) == [found]


@shared
@pytest.mark.parametrize(
    ("host", "folder"),
    [
        ("localhost", "x"),
        ("", "%e9 #?é"),
        pytest.param("", "caf\udce9", marks=pytest.mark.skipif(sys.platform != "linux", reason="not UTF-8")),
    ],
)
async def test_any_uri_of_a_file_leads_to_it(editor, monkeypatch, host, folder):
    write(editor.root / folder, {**LEAKY, "dates.py": PURE})
    helper, uri = f"{folder}/dates.py", editor.uri
    monkeypatch.setattr(editor, "uri", lambda name: uri(name).replace("://", f"://{host}"))
    await editor.type(helper, LEAKY["dates.py"])
    assert uri(f"{folder}/core.py") in editor.all_shown()
    editor.close(helper)


@shared
async def test_a_folder_that_leads_nowhere_stops_no_check(editor):
    (editor.root / "loop").symlink_to("loop")
    editor.change_folders(added=["loop"])
    shown = await editor.type("core.py")
    editor.change_folders(removed=["loop"])
    assert [each.code for each in shown] == ["time"]


@shared
@pytest.mark.parametrize("is_edited_first", [False, True])
async def test_an_open_file_with_no_edits_gives_way_to_the_disk(editor, is_edited_first):
    write(editor.root, {"dates.py": "" if is_edited_first else PURE})
    await editor.type("dates.py")
    if is_edited_first:
        await editor.type("dates.py", PURE)
        await editor.save("dates.py")
    write(editor.root, LEAKY)
    assert [each.code for each in await editor.type("core.py")] == ["time"]
    (editor.root / "dates.py").rename(editor.root / "days.py")
    assert {each.code for each in await editor.save("core.py")} == {"unproven"}
    await editor.type("dates.py", f"{PURE}# an edit\n")
    assert editor.shown("core.py") == []


@shared
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("X = 'é'\n", "latin-1"),
        ("X = 1\n", "utf-16"),
        ("# coding: ascii\nX = 'é'\n", "utf-8"),
        ("# coding: latin-1\nX = 1\n", "utf-8-sig"),
        ("# coding: latin-1\né = 1\n", "utf-8"),
    ],
)
async def test_a_file_that_only_the_editor_can_read_is_an_error(editor, text, encoding):
    write(editor.root, {"core.py": text.encode(encoding)})
    (error,) = guards.check(editor.root, cache=False).errors
    assert [each.message for each in await editor.type("core.py", text)] == [error.message]
    await editor.type("core.py", PURE)
    assert await editor.save("core.py") == []


@pytest.mark.parametrize("is_reopened", [False, True])
def test_no_version_stands_in_after_a_save_or_a_close_during_a_check(tmp_path, is_reopened):
    drafts, first = Drafts(), Document("uri", tmp_path / "a.py", "a = 1\n", 1, Language.PYTHON)
    drafts.sources({first.file: first})
    first.path.write_text("a = (\n")
    if is_reopened:
        last = Document("uri", first.path, "a = ((\n", 1, Language.PYTHON)
    else:
        last = first.edited("a = (\n", 2).compared_with_disk().edited("a = ((\n", 3)
    assert drafts.sources({first.file: last}) == {first.file: b"a = ((\n"}


@shared
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a pipe in place of the baseline holds the check")
async def test_no_action_is_offered_for_text_that_has_changed_since(editor):
    text, baseline = (
        "def f(tags: set[str]):\n    return ','.join(tags)\n",
        editor.root / "authority-baseline.json",
    )
    (found,) = await editor.type("core.py", text)
    os.mkfifo(baseline)
    asked = asyncio.ensure_future(editor.actions("core.py", found))
    with await asyncio.to_thread(baseline.open, "w") as pipe:
        baseline.unlink()
        typed = asyncio.ensure_future(editor.type("core.py", f"import os\n{text}"))
        await asyncio.sleep(0)
        await editor.catch_up()
        pipe.write('{"version": 2, "findings": []}')
    assert await asked == ()
    (moved,) = await typed
    assert len(await editor.actions("core.py", moved)) == 2


@shared
async def test_hover_does_not_read_the_text_of_a_files_other_name(editor):
    (editor.root / "link.py").symlink_to("dates.py")
    await editor.type("link.py", "\n\n\ndef other():\n    return 0\n")
    await editor.type("dates.py")
    assert await editor.hover("link.py", 3, 5) is None
    assert "reaches the clock" in await editor.hover("dates.py", 3, 5)
