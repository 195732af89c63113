"""Finding cue words in a text. A backlog has tens of thousands of sentences, so each word is looked up only once."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache

from contextguard.facts.text import CJK

WORD = re.compile(rf"[^\W{CJK}]+(?:'\w+)?")
# The same on ASCII text, and faster.
_ASCII_WORD = re.compile(r"\w+(?:'\w+)?", re.ASCII)
has_unspaced = re.compile(f"[{CJK}]").search
_has_digit = re.compile(r"\d").search


class Cue:
    """A weight and the words that signal it, separated by commas.

    An entry is a word, a pattern for a word (`*` is any ending), a phrase, or a pattern for Chinese or Japanese.
    A phrase opens with a plain word, or with several divided by `/`. `numeric` is tried on text with digits,
    `pattern` on any text. No word counts right after one of `unless_after`.
    """

    def __init__(self, weight: float, entries: str, *, numeric: str = "", pattern: str = "", unless_after: str = ""):
        self.weight, self.numeric, self.pattern = weight, numeric, pattern
        self.unless_after = frozenset(unless_after.split())
        self.words: set[str] = set()
        self.phrases: defaultdict[str, list[str]] = defaultdict(list)
        self.unspaced: list[str] = []
        self._forms: dict[bool, list[str]] = {True: [], False: []}
        for entry in filter(None, map(str.strip, re.split(r",(?!\d*})|\n", entries))):
            first, _, rest = entry.replace("*", r"\w*").partition(" ")
            if has_unspaced(entry):
                self.unspaced.append(entry)
            elif rest:
                for word in first.split("/"):
                    self.phrases[word].append(rest)
            elif WORD.fullmatch(first):
                self.words.add(first)
            else:
                self._forms[bool(re.search("[а-я]", first))].append(first)

    @cached_property
    def _latin(self) -> re.Pattern[str]:
        return re.compile("|".join(self._forms[False]))

    @cached_property
    def _cyrillic(self) -> re.Pattern[str]:
        return re.compile("|".join(self._forms[True]))

    def has_word(self, word: str) -> bool:
        return word in self.words or bool((self._cyrillic if word[0] >= "а" else self._latin).fullmatch(word))

    @cached_property
    def _alone(self) -> "Lexicon":
        return Lexicon(self)

    def is_in(self, folded: str) -> bool:
        return bool(self._alone.find(folded))


class Lexicon:
    def __init__(self, *cues: Cue) -> None:
        self._cues = cues
        self._look_up = lru_cache(maxsize=1 << 16)(self._options_for)

    def _options_for(self, word: str) -> list[tuple[Cue, re.Pattern[str] | None]]:
        """The cues that a word is, and the phrases that it may open."""
        options: list[tuple[Cue, re.Pattern[str] | None]] = []
        for cue in self._cues:
            if cue.has_word(word):
                options.append((cue, None))
            elif word in cue.phrases:
                options.append((cue, re.compile(f" {word} (?:{'|'.join(cue.phrases[word])}) ")))
        return options

    @cached_property
    def _patterns(self) -> list[tuple[Cue, re.Pattern[str]]]:
        return [(cue, re.compile(cue.pattern)) for cue in self._cues if cue.pattern]

    @cached_property
    def _numeric(self) -> list[tuple[Cue, re.Pattern[str]]]:
        return [(cue, re.compile(cue.numeric)) for cue in self._cues if cue.numeric]

    @cached_property
    def _unspaced(self) -> list[tuple[Cue, re.Pattern[str]]]:
        return [(cue, re.compile("|".join(cue.unspaced))) for cue in self._cues if cue.unspaced]

    def find(self, folded: str) -> list[Cue]:
        """Each cue, as often as it occurs."""
        words = (_ASCII_WORD if folded.isascii() else WORD).findall(folded)
        spaced = f" {' '.join(words)} "
        found = [
            cue
            for previous, options in zip(["", *words], map(self._look_up, words), strict=False)
            if options
            for cue, phrase in options
            if previous not in cue.unless_after and (phrase is None or phrase.search(spaced))
        ]
        patterns = self._patterns + self._numeric if _has_digit(folded) else self._patterns
        for cue, pattern in patterns + self._unspaced if not folded.isascii() and has_unspaced(folded) else patterns:
            if matches := pattern.findall(folded):
                found += [cue] * len(matches)
        return found
