"""Making a planned change in a file that the agent has edited since."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextguard.history.replay import replay

# Each word is a line, and a dot is a blank one: the planned change, the file now, and the result.
CASES = {
    "an append": ("a c", "a b c", "a c d", "a b c d"),
    "both append": ("a", "a b", "a c", "a b c"),
    "a new section goes after their line": ("a", "a . #new b", "a c", "a c . #new b"),
    "a neighbour is reworded": ("a c", "a b c", "a C", "a b C"),
    "they have put back a part": ("a d", "a b c d", "a d b", "a c d b"),
    "they reword a line that we remove": ("a b c", "a c", "a B c", "a B c"),
    "it is all there": ("a c", "a . b c", "x a . b c d", "x a . b c d"),
    "one of two equal halves is gone": ("a b a b", "a b", "x a b", "x a b"),
    "both rewrite a line": ("a b c", "a B c", "a β c", None),
    "they rewrite the place": ("a c", "a b c", "x y", None),
}


def text(words, ending="\n"):
    return words and "".join(word.strip(".") + ending for word in words.split()).encode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES)
def test_the_cases(case, ending):
    old, new, present, result = (text(words, ending) for words in CASES[case])
    assert replay(old, new, present) == result


def test_a_last_line_without_an_ending_is_still_that_line():
    assert replay(b"a\nc", b"a\nb\nc", b"a\nc\nd") == b"a\nb\nc\nd\n"
    assert replay(b"a\nc", b"a\nb\nc", b"a\nb\nc\nd") == b"a\nb\nc\nd"


# For each line of a file: who removes it, and who adds a line before it.
SIDES = st.sets(st.sampled_from(["ours", "theirs"]))


@given(st.lists(st.tuples(SIDES, SIDES), max_size=8))
def test_both_sides_changes_are_kept_and_a_second_replay_changes_nothing(script):
    def version(*sides):
        lines = []
        for number, (removers, adders) in enumerate(script):
            lines += [f"{side}{number}" for side in sides if side in adders]
            lines += [] if removers & set(sides) else [f"old{number}"]
        return text(" ".join(lines)) or b""

    merged = replay(version(), version("ours"), version("theirs"))
    if merged is None:
        assert any("theirs" in removers for removers, _ in script)
    else:
        assert sorted(merged.split()) == sorted(version("ours", "theirs").split())
        assert replay(version(), version("ours"), merged) == merged
