"""The quick search for what tombstones are about finds what comparing each with each would."""

from hypothesis import given
from hypothesis import strategies as st

from memoir.book.model import Entry
from memoir.store.forgetting import Tombstone, buried, words_of

WORDS = ["cello", "graz", "bike", "tea", "piano", "docker", "vegan", "sunday", "the", "!"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join)
FACTS = st.lists(st.tuples(TEXTS, st.sampled_from(["high", "med"])), max_size=8)


def as_entries(facts, prefix):
    return [Entry(f"{prefix}{number}", text, "user", conf=conf) for number, (text, conf) in enumerate(facts)]


@given(FACTS, FACTS, st.dictionaries(st.integers(0, 7), st.none() | TEXTS))
def test_every_match_is_found_whether_the_forgotten_entry_is_known_unknown_or_reworded(facts, forgotten, known):
    entries, gone = as_entries(facts, "a"), as_entries(forgotten, "b")
    originals = {e.id: e._replace(text=known[n] or e.text) for n, e in enumerate(gone) if n in known}
    tombstones = [Tombstone.of(entry, 1.0) for entry in gone]
    expected = [
        (entry, tombstone)
        for old, tombstone in zip(gone, tombstones, strict=True)
        for entry in entries
        if words_of(entry.text) == words_of(old.text) or (entry.conf != "high" and tombstone.covers(entry.text))
    ]
    assert list(buried(entries, tombstones, originals)) == expected
