"""The verbs on entries."""

import os
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any

import typer

from memoir import Entry, InvalidInput, Memoir
from memoir.cli.shared import (
    Json,
    Project,
    entry_line,
    is_interactive,
    open_book,
    print_book,
    print_changes,
    print_json,
    printable,
    takes_text,
    tell,
    text_of,
    warn_of_problems,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="An entry's id, or its first four characters or more.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="May be repeated.")]
Run = Annotated[list[str] | None, typer.Option(metavar="CMD", help="Give it when an agent runs this. Repeatable.")]
Error = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Give it when a command prints this.")]
Globs = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Give it when an agent touches such a file.")]
Stop = Annotated[bool | None, typer.Option("--stop/--no-stop", help="Hold a matching command or edit back once.")]
Unasked = Annotated[bool, typer.Option("--stop-unasked", help="Like --stop, unless you have just asked for it.")]


@takes_text
def note(
    words: Annotated[list[str], typer.Argument(metavar="TEXT")],
    category: Annotated[str, typer.Option(help="By name or title; created if need be. Default: user.")] = "",
    section: str = "",
    imp: Annotated[int, typer.Option(help="Importance, 1 to 5.")] = 3,
    conf: Annotated[str, typer.Option(help="high, med or low.")] = "high",
    tags: Tags = None,
    pin: Annotated[bool, typer.Option("--pin", help="Put it beyond any model's reach.")] = False,
    related: Annotated[list[str] | None, typer.Option(help="The id of an entry to link to.")] = None,
    project: Project = None,
    until: Annotated[str, typer.Option(metavar="DATE", help="Its last day, such as 2026-11-30.")] = "",
    run: Run = None,
    error: Error = None,
    path: Globs = None,
    stop: Stop = None,
    unasked: Unasked = False,
    as_json: Json = False,
) -> None:
    """Add an entry."""
    text = text_of(*words)
    if words[1:] and any(" " in word for word in words):
        raise typer.BadParameter("give one text; a category follows --category")
    memory = open_book()
    known = [one["name"] for one in memory.categories.list()] if category and not project else []
    entry, duplicate = memory.note(
        text,
        category=category,
        section=section,
        imp=imp,
        conf=conf,
        tags=tags or (),
        pin=pin,
        related=related or (),
        project=project,
        until=until,
        run=run or (),
        error=error or (),
        path=path or (),
        stop="unasked" if unasked else bool(stop),
        here=os.getcwd(),
    )
    if duplicate:
        merged = ", which has these cues and tags too" if run or error or path or tags else ""
        tell(f"Not added: it is a duplicate of {entry.id}{merged}.")
    elif known and entry.category not in known and not entry.project:
        tell(f"Created the category {printable(entry.category)}, beside {printable(', '.join(known))}.")
    if not memory.history.enabled:
        tell("History is off, because git is not installed.")
    _show(memory, entry, as_json)


@takes_text
def recall(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]")] = None,
    limit: int = 5,
    category: str = "",
    tags: Tags = None,
    project: Project = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show how each score came about.")] = False,
    as_json: Json = False,
) -> None:
    """Search book and archive."""
    memory = open_book()
    text = text_of(*query or ())
    found = memory.explain(text, limit, category=category, tags=tags or (), project=project, here=os.getcwd())
    warn_of_problems(memory)
    if as_json:
        print_json([s.entry.to_dict() | ({"explain": s.explain()} if explain else {}) for s in found])
        return
    for scored in found:
        typer.echo(entry_line(scored.entry))
        if explain:
            print(f"{'':10}{scored.explanation()}")
    if not found:
        tell("Nothing matches.")


def list_(
    archive: Annotated[bool, typer.Option("--archive", help="List the archive.")] = False,
    outdated: Annotated[bool, typer.Option("--outdated", help="List what no longer fits the code, and why.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show the book."""
    memory = open_book()
    if outdated:
        _list_outdated(memory, project, as_json)
        return
    entries = memory.list(archive=archive, project=project)
    warn_of_problems(memory)
    if as_json:
        print_json([entry.to_dict() for entry in entries])
    elif entries:
        print_book(memory, entries)
    elif project:
        tell(f"That project has no entries in the {'archive' if archive else 'book'}.")
    elif not memory.path.exists():
        tell(f"There is no book in {memory.path}. `memoir note` or `memoir ingest` starts one.")
    elif archive:
        tell("The archive is empty.")
    else:
        tell(f"The book in {memory.path} is empty. Try `memoir note` or `memoir ingest`.")


def _list_outdated(memory: Memoir, project: str | None, as_json: bool) -> None:
    found = []
    for wanted in [project] if project else [known.key for known in memory.projects()]:
        standing = memory.standing(wanted)
        found += [(e, why) for e in memory.list(project=wanted) if (why := standing[e.id]["outdated"])]
    if as_json:
        print_json([entry.to_dict() | {"outdated": why} for entry, why in found])
        return
    for entry, why in found:
        typer.echo(f"{entry_line(entry)}\n{'':10}{printable(why['text'])}")
    if not found:
        tell("No entry is known to be outdated.")


def projects(as_json: Json = False) -> None:
    """List the projects that the book knows."""
    memory = open_book()
    known = memory.projects()
    warn_of_problems(memory)
    if as_json:
        print_json([project.to_dict() for project in known])
        return
    for project in known:
        place = f"{project.entries:>4} in {printable(project.category)}.md"
        print(f"{printable(project.name):<20} {place:<32} {printable(', '.join(project.keys))}")
    if not known:
        tell("No project has a page yet. In a repository, `memoir note --project . TEXT` starts one.")
    keys = {"", *(key for project in known for key in project.keys)}
    if others := [one["name"] for one in memory.conversations_overview()["projects"] if one["key"] not in keys]:
        tell(f"With conversations, but no page: {printable(', '.join(others))}")


@takes_text
def forget(
    entry: Annotated[str, typer.Argument(metavar="ID|TEXT", help="An id, or text that one entry or handover has.")],
    purge: Annotated[bool, typer.Option("--purge", help="Erase it from the history and all state too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Purge without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Remove an entry, so that past conversation cannot bring it back."""
    memory, entry = open_book(), text_of(entry)
    if purge:
        from memoir.cli.transfer import purge_entry

        purge_entry(memory, entry, yes, as_json)
        return
    gone = memory.forget(entry)
    _show(memory, gone, as_json)
    if not gone.id:
        tell("The handover is removed.")
    elif memory.history.enabled:
        choices = f"`memoir undo` brings it back, `memoir forget --purge {gone.id}` erases it"
        tell(f"Forgotten. The git history still has it: {choices}.")
    else:
        tell("Forgotten.")


def edit(
    target: Annotated[str, typer.Argument(metavar="[CATEGORY|ID]", help="Default: every category.")] = "",
    text: Annotated[str | None, typer.Option(help="The entry's new text.")] = None,
    imp: Annotated[int | None, typer.Option(help="Importance, 1 to 5.")] = None,
    conf: Annotated[str | None, typer.Option(help="high, med or low.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help='Replaces its tags; "" removes them.')] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help='Its last day; "" for none.')] = None,
    run: Run = None,
    error: Error = None,
    path: Globs = None,
    stop: Stop = None,
    unasked: Unasked = False,
    as_json: Json = False,
) -> None:
    """Open the book in your editor or, with any of these options, change one entry.

    --run, --error and --path replace its cues of that kind, and "" removes them.
    """
    changes: dict[str, Any] = {"text": text, "imp": imp, "conf": conf, "tags": tags or None, "until": until}
    for kind, cues in (("run", run), ("error", error), ("path", path)):
        changes[kind] = [] if cues == [""] else cues or None
    changes["stop"] = "unasked" if unasked else stop
    if all(value is None for value in changes.values()):
        _edit_files(target, as_json)
        return
    if not target:
        raise typer.BadParameter("give the id of the entry to change")
    memory = open_book()
    _show(memory, memory.edit(target, **changes), as_json)


def _edit_files(category: str, as_json: bool) -> None:
    import shlex
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not is_interactive():
        raise InvalidInput("there is no terminal to edit in; set EDITOR, or open the files yourself")
    memory = open_book()
    if any(entry.id == category for entry in memory.list()):
        tell(f"Opening {category} as a category. To change the entry with that id, add --text or another option.")
    paths = memory.files.to_edit(category)
    command = shlex.split(editor, posix=os.name != "nt") if editor else ["notepad" if os.name == "nt" else "vi"]
    status = subprocess.run([*command, *paths]).returncode
    changes = memory.files.commit()
    if as_json:
        print_json([change.to_dict() for change in changes])
    else:
        print_changes(changes)
    if not changes and not status:
        tell("No entry has changed. An entry is a line that starts with `- `.")
    warn_of_problems(memory)
    if status:
        raise InvalidInput(f"the editor exited with status {status}")


def pin(id: Id, as_json: Json = False) -> None:
    """Keep an entry word for word, whatever a model says."""
    memory = open_book()
    _show(memory, memory.pin(id), as_json)


def unpin(id: Id, as_json: Json = False) -> None:
    """Let rewrites change an entry again."""
    memory = open_book()
    _show(memory, memory.unpin(id), as_json)


def move(id: Id, category: str, section: str = "", as_json: Json = False) -> None:
    """Move an entry to another category or section."""
    memory = open_book()
    _show(memory, memory.move(id, category, section=section), as_json)


def link(
    source: Annotated[str, typer.Argument(metavar="FROM")],
    target: Annotated[str, typer.Argument(metavar="TO")],
    kind: Annotated[str, typer.Option(help="Any word for the relation.")] = "",
    as_json: Json = False,
) -> None:
    """Have one entry bring up another."""
    memory = open_book()
    _show(memory, memory.link(source, target, kind=kind), as_json)


def archive(ids: Ids, as_json: Json = False) -> None:
    """Move entries to the archive, where recall still finds them."""
    _show_all(open_book().archive(*ids), as_json)


def restore(
    ids: Ids,
    before: Annotated[str | None, typer.Option(metavar="CHANGE", help="As they were before this change.")] = None,
    as_json: Json = False,
) -> None:
    """Bring back entries that were archived, retired, forgotten or reworded."""
    _show_all(open_book().restore(*ids, before=before), as_json)


def _show(memory: Memoir, entry: Entry, as_json: bool) -> None:
    if as_json:
        print_json(entry.to_dict())
    else:
        typer.echo(entry_line(entry))
    if entry.has_ended(date.today().isoformat()):
        tell(f"Warning: {entry.until} has passed, so agents are not given this entry.")
    if entry.pin:
        from memoir.book.model import pin_warnings

        for warning in pin_warnings([e.category for e in memory.list() if e.pin and e.category == entry.category]):
            tell(f"Warning: {warning}.")


def _show_all(entries: Iterable[Entry], as_json: bool) -> None:
    if as_json:
        print_json([entry.to_dict() for entry in entries])
    else:
        typer.echo("\n".join(map(entry_line, entries)))
