import json
import re

import pytest

from memoir.book.changes import EntryChange
from memoir.store import review_list
from memoir.store.settings import EFFORTS, LOCALES, SPECS
from memoir.web.pages import ASSETS

SCRIPTS = "\n".join(path.read_text("utf-8") for path in ASSETS.rglob("*.js"))


def words(locale):
    return json.loads((ASSETS / "locales" / f"{locale}.json").read_bytes())


@pytest.mark.parametrize("locale", LOCALES)
def test_a_language_has_every_key_with_the_same_values(locale):
    def values(texts):
        return {key: set(re.findall(r"\{(\w+)\}", text)) for key, text in texts.items() if text.strip()}

    assert values(words(locale)) == values(words("en"))


def test_each_cause_with_words_is_a_code_that_memoir_gives():
    source = "\n".join(path.read_text("utf-8") for path in ASSETS.parents[1].rglob("*.py")) + SCRIPTS
    codes = [key.removeprefix("cause.") for key in words("en") if key.startswith("cause.")]
    assert [code for code in codes if f'"{code}"' not in source] == []


def test_every_key_that_the_page_asks_for_exists():
    asked = {*re.findall(r'\bt\("([^"]+)"', SCRIPTS), *re.findall(r'"((?:subject|cause|reason)\.\w+)"', SCRIPTS)}
    asked |= {f"effort.{effort}" for effort in EFFORTS}
    asked |= {f"setting.{key}" for key in SPECS if f'"{key}"' in SCRIPTS}
    asked |= {f"kind.{kind}" for kind in re.findall(r"\b[a-z]+ed\b", EntryChange.__doc__.partition(".")[0])}
    asked |= {f"reason.{code}" for code in review_list._CODES.values()}
    assert len(asked) > 150
    assert asked - words("en").keys() == set()
