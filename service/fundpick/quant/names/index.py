"""Matches a name as a platform prints it to the funds that it may mean, and says when one of them is sure.

Feeders of one master differ by a word such as "Advisory" or "II", and a wrong match is far worse than none. So every
difference between two names has a cost, and a match is sure only if no word differs and no other fund comes near.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from fundpick.quant.market.facts import plain
from fundpick.quant.names.words import CLASSES, Name, parse_names

SHORTLIST = 60  # This many names, which share the rarest words, are compared in full.
MAX_DOUBT = 0.15  # This bounds the odds on all the other funds together.

# A cost of 1 makes a fund e times less likely. A word that the fund's name lacks costs by its rarity, from 3 to 10.
EXTRA_WORD = 4.5
WORD_AFTER_THE_END = 2.5
WORD_CUT_OFF = 0.2
INEXACT_WORD = 1.0
OTHER_CLASS = 5.0
MISSING_TRAIT = 1.0
EXTRA_TRAIT = 0.5
FEEDER_DIFFERS = 2.0
SELDOM_HELD = 3.0
FORMER_NAME = 2.0
SAME_TEXT = -4.0


@dataclass(frozen=True, slots=True)
class FundEntry:
    """One name of a fund. A fund that was renamed has several."""

    fund: str
    name: str
    asset_class: str | None = None
    seldom_held: bool = False  # The fund is exclusive, has ended, or has only a few shareholders, as a master does.
    is_former: bool = False
    manager: str = ""


@dataclass(frozen=True, slots=True)
class Match:
    fund: str | None  # It is None unless the match is sure.
    candidates: list[str]  # These are the likeliest funds, in order.


class NameIndex:
    def __init__(self, entries: Sequence[FundEntry]) -> None:
        self.entries, self.names = entries, parse_names([entry.name for entry in entries])
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            for word in {*name.words, *map("".join, pairwise(name.words))}:
                places[word].append(place)
        self.places = {word: np.array(found, np.int32) for word, found in places.items()}
        self.vocabulary = sorted({word for name in self.names for word in name.words})
        self.lengths = np.array([len(name.words) for name in self.names], np.float32)
        searched = {
            "fund": [entry.fund for entry in entries],
            "manager": [entry.manager for entry in entries],
            "text": [name.text for name in self.names],
            "words": [f"{' '.join(name.words)} {''.join(name.words)}" for name in self.names],
            "traits": [
                " ".join([*name.traits, entry.asset_class or ""])
                for entry, name in zip(entries, self.names, strict=True)
            ],
        }
        self.searched = pl.DataFrame(searched, dict.fromkeys(searched, pl.String)).with_columns(
            pl.col("text", "words") + " " + plain(pl.col("manager"))
        )

    def search(self, text: str) -> list[str]:
        """Return the funds whose names and manager have all of the text. If none has, allow for small differences."""
        [asked] = parse_names([text])
        words = asked.words[: len(asked.words) - asked.doubtful_words]

        def having(**parts: Iterable[str]) -> pl.DataFrame:
            """The longest part is sought first, since it leaves the fewest names to look through."""
            found, sought = self.searched, ((part, column) for column in parts for part in parts[column])
            for part, column in sorted(sought, key=lambda each: (each[1] == "traits", -len(each[0]))):
                found = found.filter(pl.col(column).str.contains(part, literal=True))
            return found

        if not asked.text:
            return []
        found = having(text=asked.text.split())
        if words or asked.traits:
            found = pl.concat([found, having(words=words, traits=asked.traits)])
        if words and found.is_empty():
            respelled = (pl.col("words").str.contains_any(self._near(word) or [word]) for word in words)
            found = having(traits=asked.traits & CLASSES).filter(*respelled)
        return found["fund"].unique().to_list()

    def match(self, texts: Sequence[str]) -> list[Match]:
        return [self._match(name) for name in parse_names(texts)]

    def _match(self, asked: Name) -> Match:
        spellings = [self._spellings(word, word == asked.text.rpartition(" ")[2]) for word in asked.words]
        doubtful = asked.doubtful_words
        best: dict[str, tuple[float, bool]] = {}
        for place in self._shortlist(asked, spellings):
            fund, compared = self.entries[place].fund, self._compare(asked, spellings, doubtful, place)
            best[fund] = min(compared, best.get(fund, compared))
        ranked = sorted(best, key=lambda fund: (best[fund], fund))
        if not ranked:
            return Match(None, [])
        cost, differs = best[ranked[0]]
        is_sure = not differs and sum(math.exp(cost - best[rival][0]) for rival in ranked[1:]) <= MAX_DOUBT
        return Match(ranked[0] if is_sure else None, ranked)

    def _rarity(self, word: str) -> float:
        return math.log((len(self.names) + 1000) / (len(self.places.get(word, ())) + 1))

    def _starting_with(self, start: str) -> list[str]:
        return self.vocabulary[bisect_left(self.vocabulary, start) : bisect_left(self.vocabulary, start + "~")]

    def _near(self, word: str) -> list[str]:
        """Return the words that an unknown one is a typing error away from."""
        if len(word) < 5 or word in self.places:
            return []
        return [near for near, _, _ in process.extract(word, self.vocabulary, scorer=OSA.distance, score_cutoff=1)]

    def _spellings(self, word: str, is_last: bool) -> dict[str, float]:
        """Return the cost of each known word that this one may stand for: in full, abbreviated or mistyped."""
        costs: dict[str, float] = {}
        if word.isalpha() and len(word) >= 3 and word.strip("ivx"):  # A numeral stands only for itself.
            shorter = (word[:end] for end in range(3, len(word)))
            costs = dict.fromkeys([*shorter, *self._starting_with(word), *self._near(word)], INEXACT_WORD)
        if is_last:
            costs |= dict.fromkeys(self._starting_with(word), WORD_CUT_OFF)
        return costs | {word: 0.0}

    def _shortlist(self, asked: Name, spellings: list[dict[str, float]]) -> list[int]:
        shared = np.zeros(len(self.names), np.float32)
        joined = [{word: 0.0} for word in map("".join, pairwise(asked.words))]
        for costs in (*spellings, *joined):
            if found := [self.places[word] for word in costs if word in self.places]:
                places = np.concatenate(found)
                shared[places] += math.log((len(self.names) + 1000) / (len(places) + 1)) + 1
        near = np.flatnonzero(shared)
        distances = self.lengths[near] - shared[near]
        if len(near) > SHORTLIST:  # A common word is in most names, and sorting them all would take most of the time.
            is_nearest = distances <= np.partition(distances, SHORTLIST)[SHORTLIST]
            near, distances = near[is_nearest], distances[is_nearest]
        return [int(place) for place in near[np.argsort(distances, kind="stable")[:SHORTLIST]]]

    def _compare(self, asked: Name, spellings: list[dict[str, float]], doubtful: int, place: int) -> tuple[float, bool]:
        """Return the cost of taking the name for this entry's, and whether they differ too much to be sure."""
        entry, known = self.entries[place], self.names[place]
        unlikely = SELDOM_HELD * entry.seldom_held + FORMER_NAME * entry.is_former
        if asked.text == known.text and asked.form_at is not None:
            return unlikely + SAME_TEXT, False
        pairs = list(_pairs(asked.words, spellings, known.words))
        found_asked, found_known = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
        missing = [word for at, word in enumerate(asked.words[: len(asked.words) - doubtful]) if at not in found_asked]
        # Words are cut off only at the end, and so not before the legal form if that is still there.
        cut_from = max(found_known, default=0) + 1
        if asked.form_at is not None:
            cut_from = max(cut_from, len(known.words) if known.form_at is None else known.form_at)
        extra = [at for at in range(len(known.words)) if at not in found_known]
        cut_off = sum(at >= cut_from for at in extra)
        classes = CLASSES & {*known.traits, entry.asset_class}
        other_class = bool(classes and asked.traits & CLASSES and not asked.traits & classes)
        feeder_differs = "feeder" in asked.traits - known.traits
        cost = (
            sum(pair[2] for pair in pairs)
            + sum(map(self._rarity, missing))
            + EXTRA_WORD * (len(extra) - cut_off)
            + (WORD_AFTER_THE_END if asked.looks_whole else WORD_CUT_OFF) * cut_off
            + INEXACT_WORD * (len(asked.words) - len(found_asked) - len(missing))
            + OTHER_CLASS * other_class
            + FEEDER_DIFFERS * feeder_differs
            + MISSING_TRAIT * len(asked.traits - known.traits - CLASSES - {"feeder"})
            + EXTRA_TRAIT * len(known.traits - asked.traits - CLASSES) * (asked.form_at is not None)
            + unlikely
            + SELDOM_HELD * (not entry.seldom_held and "master" in known.words and "master" not in asked.words)
        )
        too_bare = asked.form_at is None and len(found_asked) < 2
        return cost, bool(missing or extra or other_class or too_bare)


def _pairs(
    asked: Sequence[str], spellings: list[dict[str, float]], known: Sequence[str]
) -> Iterator[tuple[int, int, float]]:
    """Yield the places of words that stand for each other, with the cost. "SulAmérica" stands for two."""
    free = {word: at for at, word in enumerate(known)}
    left = {}
    for at, word in enumerate(asked):
        if word in free:
            yield at, free.pop(word), 0.0
        else:
            left[at] = word
    for at in list(left):
        if at in left and at + 1 in left and (joined := left[at] + left[at + 1]) in free:
            yield from ((at, free[joined], 0.0), (at + 1, free.pop(joined), 0.0))
            del left[at], left[at + 1]
    for at, word in left.items():
        if halves := next((pair for pair in pairwise(free) if "".join(pair) == word), None):
            yield from ((at, free.pop(half), 0.0) for half in halves)
        elif other := next((other for other in free if other in spellings[at]), None):
            yield at, free.pop(other), spellings[at][other]
