import hashlib
from dataclasses import dataclass, replace
from fractions import Fraction

import pytest

from kernel.identity import OwnId, canonical, digest, intact, stamp


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    count: int
    pairs: tuple[tuple[str, int], ...] = ()
    parent: str | None = None
    explanation: str = ""
    note_id: OwnId = ""


def test_canonical_json_is_sorted_compact_and_raw():
    value = {"z": (1, None, True), "é": Fraction(6, 4), "a": Fraction(2)}
    assert canonical(value) == '{"a":"2/1","z":[1,null,true],"é":"3/2"}'
    assert digest(value) == hashlib.sha256(canonical(value).encode()).hexdigest()


@pytest.mark.parametrize("value", [0.5, [1.0], {1, 2}, {1: "a"}, b"x", Note, Note("a", 0.5)])
def test_what_has_no_exact_spelling_is_not_encoded(value):
    with pytest.raises(TypeError, match="no canonical form"):
        canonical(value)


def test_an_id_is_the_digest_of_the_other_fields_without_the_explanation():
    body = b'{"count":1,"pairs":[["k",2]],"parent":null,"text":"a"}'
    note = stamp(Note("a", 1, (("k", 2),), explanation="prose"))
    assert note.note_id == hashlib.sha256(body).hexdigest()
    assert intact(note, Note)
    assert not intact(replace(note, count=2), Note)


@pytest.mark.parametrize(
    "changes",
    [
        {"count": True},
        {"count": "1"},
        {"count": 2**300},
        {"pairs": [("k", 2)]},
        {"pairs": (("k",),)},
        {"pairs": (["k", 2],)},
        {"parent": 1},
        {"explanation": None},
        {"explanation": "\ud800"},
    ],
    ids=ascii,
)
def test_a_true_id_does_not_excuse_a_wrong_type(changes):
    assert not intact(stamp(replace(Note("a", 1), **changes)), Note)


def test_a_record_inside_another_counts_as_its_id_and_is_still_checked():
    @dataclass(frozen=True, slots=True)
    class Folder:
        notes: tuple[Note, ...]
        folder_id: OwnId = ""

    note = stamp(Note("a", 1))
    folder = stamp(Folder((note,)))
    assert folder.folder_id == digest({"notes": [note.note_id]})
    assert intact(folder, Folder)
    assert not intact(replace(folder, notes=(replace(note, count=2),)), Folder)
    assert stamp(Folder((Note("a", 1),))).folder_id != stamp(Folder((Note("b", 1),))).folder_id


def test_look_alikes_are_not_intact():
    class Subclass(Note):
        pass

    assert not intact(stamp(Subclass("a", 1)), Note)
    assert not intact(object.__new__(Note), Note)
