"""Real models, from the Hugging Face cache. Tests that need them skip where they cannot be had."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import texts

from memoir import MemoirError
from memoir.recall.semantic import EMBEDDER, RERANKER, download, nearness

# Read before the tests get a temporary HOME.
HF_HOME = os.environ.get("HF_HOME") or str(
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")
)
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FACTS = ("Is vegan.", "Plays the cello.", "Commutes by tram.", "The service stores its data in Postgres.")


@pytest.fixture(autouse=True)
def real_cache(monkeypatch):
    monkeypatch.setenv("HF_HOME", HF_HOME)


def switch_on(memory, **settings):
    memory.settings.update({"semantic": True, **settings})
    try:
        download(memory.settings)
    except MemoirError as error:
        if "could not be downloaded" in str(error) or "its extra" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture
def semantic(memory, write):
    write(*FACTS)
    switch_on(memory)
    return memory


def folder_of(name):
    from huggingface_hub import try_to_load_from_cache

    return Path(try_to_load_from_cache(name, "tokenizer.json")).parent


@pytest.mark.parametrize(("query", "fact"), [("Does she avoid meat?", 0), ("orchestra", 1), ("SQL tables", 3)])
def test_meaning_finds_what_words_miss(semantic, query, fact):
    assert texts(semantic.recall(query, 1)) == [FACTS[fact]]
    semantic.settings.set("semantic", False)
    assert semantic.recall(query) == []


def test_an_unrelated_query_returns_nothing(semantic):
    assert semantic.recall("volcanic eruptions on Jupiter's moons") == []


def test_nearness_compares_any_texts_with_an_english_query(semantic):
    cello, tram = nearness(semantic.settings, "orchestra", list(FACTS[1:3]))
    assert cello > tram + 0.1
    assert nearness(semantic.settings, "乐团", list(FACTS)) is None


def test_filters_links_and_hand_edits_hold(semantic, write):
    write(("Sings in a choir.", "id=aa | to=bb"), ("Is away on Tuesdays.", "id=bb"), path="evenings.md")
    assert texts(semantic.recall("vocal ensemble", category="evenings")) == [
        "Sings in a choir.",
        "Is away on Tuesdays.",
    ]
    write(path="evenings.md")
    assert semantic.recall("vocal ensemble", category="evenings") == []


def test_vectors_are_cached_by_text_dropped_with_it_and_disposable(semantic, book, write):
    import numpy as np

    expected = semantic.recall("orchestra")
    (cache,) = book.glob(".memoir/vectors*")
    written = cache.stat().st_mtime_ns
    write(*reversed(FACTS))
    assert semantic.recall("orchestra") == expected and cache.stat().st_mtime_ns == written
    whole = cache.read_bytes()
    for damaged in (b"", whole[:900], whole[:1000] + bytes(2000) + whole[3000:]):
        cache.write_bytes(damaged)
        assert semantic.recall("orchestra") == expected and len(cache.read_bytes()) == len(whole)
    semantic.forget("cello")
    assert "Plays the cello." not in texts(semantic.recall("orchestra")) and len(np.load(cache)["vectors"]) == 3


def test_the_reranker_prefers_an_answer_and_ignores_its_batch(semantic):
    from memoir.recall.semantic.models import load

    passages = ["Berlin has 3.5 million inhabitants.", "People who live in Berlin like its many old museums and parks."]
    answer, other = load(RERANKER).judge("How many people live in Berlin?", passages)
    assert answer > 5 and answer > other + 3
    assert load(RERANKER).judge("How many people live in Berlin?", passages[1:]) == [pytest.approx(other, abs=1e-3)]


def test_the_english_models_leave_other_languages_to_the_words(semantic, write):
    write("我喜欢喝绿茶。", "家里养了一只猫。", path="zh.md")
    assert texts(semantic.recall("猫")) == ["家里养了一只猫。"]


def test_a_multilingual_model_finds_across_languages(memory, write):
    write(*FACTS, "家里养了一只猫。")
    switch_on(memory, semanticModel=MULTILINGUAL)
    assert texts(memory.recall("Quel est mon instrument de musique ?", 1)) == ["Plays the cello."]
    assert texts(memory.recall("Habe ich eine Katze?", 1)) == ["家里养了一只猫。"]


def test_a_folder_serves_as_a_model_with_no_hub_and_no_reranker(semantic, cli, tmp_path):
    (tmp_path / "model").mkdir()
    for file in ("tokenizer.json", "onnx/model.onnx"):
        shutil.copy(folder_of(EMBEDDER) / file, tmp_path / "model")
    semantic.settings.update({"semantic": False, "semanticModel": str(tmp_path / "model"), "semanticReranker": "none"})
    nowhere = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    cli("config", "set", "semantic", "true", env=nowhere)
    done = cli("recall", "orchestra", "--explain", "--json", env=nowhere)
    assert (done.data[0]["text"], list(done.data[0]["explain"]["parts"]), done.stderr) == (FACTS[1], ["(meaning)"], "")


def test_a_model_of_the_wrong_kind_is_refused(semantic, tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("junk")
    for model, reranker, cause in [
        (RERANKER, "", "not an embedding model"),
        ("", EMBEDDER, "not a cross-encoder"),
        (str(tmp_path), "", "cannot be loaded"),
        (str(tmp_path / "absent"), "", "is no folder with"),
        ("./model", "", "full path"),
    ]:
        with pytest.raises(MemoirError, match=cause):
            download({"semanticModel": model, "semanticReranker": reranker})


def test_a_missing_model_is_named_and_not_fetched(memory, write, cli, server, tmp_path):
    pytest.importorskip("tokenizers")
    write(*FACTS)
    hub = {"HF_HOME": str(tmp_path / "empty"), "HF_ENDPOINT": server.url}
    assert "could not be downloaded" in cli("config", "set", "semantic", "true", status=1, env=hub).stderr
    assert not memory.settings["semantic"]
    memory.settings.set("semantic", True)
    done = cli("recall", "cello", "--json", env=hub)
    assert len(done.data) == 1 and done.stderr.count("\n") == 1
    assert done.stderr.startswith("memoir: searching by words only") and "is not downloaded" in done.stderr


def test_the_library_warns_of_a_missing_model(memory, write, tmp_path):
    write(*FACTS)
    memory.settings.update({"semantic": True, "semanticModel": str(tmp_path), "semanticReranker": "none"})
    with pytest.warns(UserWarning, match="by words only") as caught:
        assert texts(memory.recall("cello")) == ["Plays the cello."]
    assert caught[0].filename == __file__


def test_without_the_extra_the_remedy_is_named(memory, write):
    write(*FACTS)
    memory.settings.set("semantic", True)
    script = "import sys; sys.modules['numpy'] = None; from memoir.__main__ import main; main()"
    for arguments, status in ((["recall", "cello"], 0), (["config", "set", "semantic", "true"], 1)):
        done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
        assert done.returncode == status and ".[semantic]" in done.stderr
