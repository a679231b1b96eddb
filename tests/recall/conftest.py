import pytest


@pytest.fixture
def write(book):
    """Writes a file of the book by hand. An entry is its text, or its text and its comment's fields."""

    def write_page(*entries, path="notes.md", head=""):
        lines = (f"- {e}\n" if isinstance(e, str) else f"- {e[0]}\n  <!-- memoir {e[1]} -->\n" for e in entries)
        file = book / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(head + "".join(lines), encoding="utf-8")
        return file

    return write_page
