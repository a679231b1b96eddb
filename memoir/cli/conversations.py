"""Searching and reading what was said."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated

import typer

from memoir.cli.shared import Json, open_book, print_json, printable, tell
from memoir.errors import InvalidInput
from memoir.text.sentences import counted
from memoir.text.times import iso

if TYPE_CHECKING:
    from memoir.conversations.model import Conversation, Passage, Transcript

Project = Annotated[str, typer.Option(metavar="FOLDER|NAME", help="Only this project's. `.` is the one here.")]
Since = Annotated[str, typer.Option(metavar="WHEN", help="From then on: a date, `yesterday` or `7d`.")]
Until = Annotated[str, typer.Option(metavar="WHEN", help="Up to then.")]


def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, an identifier, a path or an error.")],
    project: Project = "",
    since: Since = "",
    until: Until = "",
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many passages.")] = 20,
    as_json: Json = False,
) -> None:
    """Find what was said in earlier conversations. For the book's entries there is `recall`."""
    found = open_book().search(
        " ".join(query), project=project, since=since, until=until, limit=limit, here=os.getcwd()
    )
    if as_json:
        print_json([passage.to_dict() for passage in found])
        return
    for passage in found:
        _print_heading(passage.time, passage.project_name, passage.role, passage.conversation)
        typer.echo(_indented(_marked(passage)) + "\n")
    tell("`memoir conversations ID` prints a whole one." if found else "No conversation has that.")


# So that `memoir search -x` looks for "-x".
search.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]


def conversations(
    id: Annotated[str, typer.Argument(metavar="[ID]", help="The one to print.")] = "",
    project: Project = "",
    since: Since = "",
    until: Until = "",
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the newest N.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the one with this ID, for good.")] = False,
    as_json: Json = False,
) -> None:
    """List the kept conversations, newest first, or print one."""
    memory = open_book()
    if delete and not id:
        raise InvalidInput("--delete needs the ID of a conversation; `memoir conversations` lists them")
    if id:
        transcript = memory.conversation(id.partition("#")[0])
        if delete:
            memory.delete_conversation(transcript.conversation.id)
            tell(f"Deleted {transcript.conversation.id}. Entries that came from it are still in the book.")
        if as_json:
            print_json({"deleted": transcript.conversation.id} if delete else transcript.to_dict())
        elif not delete:
            _print_conversation(transcript.conversation, with_opening=False)
            print_transcript(transcript)
        return
    found = memory.conversations(project=project, since=since, until=until, limit=limit)
    if as_json:
        print_json([conversation.to_dict() for conversation in found])
        return
    for conversation in found:
        _print_conversation(conversation, with_opening=True)
    if not found:
        tell("There are none." if project or since or until else "None is kept yet. `memoir ingest` reads old ones.")


def print_transcript(transcript: Transcript) -> None:
    for message in transcript.messages:
        print()
        is_focus = message.number == transcript.focus
        _print_heading(message.time, message.role, f"(quoted; in {transcript.conversation.id})" if is_focus else "")
        typer.echo(_indented(_harmless(message.text)))


def _print_conversation(conversation: Conversation, with_opening: bool) -> None:
    count = counted(conversation.messages, "message")
    _print_heading(conversation.start, conversation.project_name, count, conversation.id)
    if conversation.handover:
        print(_indented(printable(conversation.handover)))
    elif with_opening:
        print(_indented(f"“{printable(conversation.opening)}”"))


def _print_heading(time: float, *labels: str) -> None:
    typer.secho("  ".join([iso(time)[:16].replace("T", " "), *filter(None, map(printable, labels))]), fg="cyan")


def _marked(passage: Passage) -> str:
    text, pieces, position = _harmless(passage.text), [], 0
    for start, end in passage.marks:
        pieces += [text[position:start], typer.style(text[start:end], bold=True)]
        position = end
    return "".join(pieces) + text[position:]


def _harmless(text: str) -> str:
    """With a space for each character that a terminal would obey. Lines and positions stay."""
    return text.translate(dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), " "))


def _indented(text: str) -> str:
    """So that no line of a message can pass for a heading."""
    return "\n".join(f"    {line}".rstrip() for line in text.split("\n"))
