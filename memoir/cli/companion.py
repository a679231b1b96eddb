"""`memoir pet` and `memoir access`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from memoir.access import change_owners, checked_identity, read_owners
from memoir.cli.shared import Json, open_book, print_json, printable, tell
from memoir.companion.presence import read_presence
from memoir.companion.shells import change_shell, read_shells
from memoir.errors import MemoirError
from memoir.store.layout import Layout

pet = typer.Typer(rich_markup_mode=None)
access = typer.Typer(rich_markup_mode=None)
Shell = Annotated[str, typer.Argument(metavar="SHELL", help="child or work.")]
Channel = Annotated[str, typer.Argument(help="Such as local or telegram.")]
User = Annotated[str, typer.Argument(help="A user id, or * for the whole channel.")]


@pet.callback(invoke_without_command=True)
def show_shells(context: typer.Context, as_json: Json = False) -> None:
    """The companion: its two voices, its face and its drawings."""
    if context.invoked_subcommand is None:
        memory = open_book()
        shells = read_shells(Layout(memory.path), memory.settings["locale"]).values()
        if as_json:
            return print_json({"on": memory.settings["pet"], "shells": [shell._asdict() for shell in shells]})
        for shell in shells:
            print(f"{shell.id:<6} {shell.name}  {shell.style}".rstrip())
        if not memory.settings["pet"]:
            tell("The voices are off; `memoir pet on` switches them on.")
    return None


@pet.command()
def on() -> None:
    """Switch the voices on."""
    open_book().settings.set("pet", True)
    tell("The voices are on. Begin a message with /work for the plain one.")


@pet.command()
def off() -> None:
    """Switch the voices off."""
    open_book().settings.set("pet", False)
    tell("The voices are off.")


@pet.command()
def name(shell: Shell, name: str) -> None:
    """Name a shell."""
    _change(shell, name=name)


@pet.command()
def style(shell: Shell, text: str) -> None:
    """Say how the child speaks."""
    _change(shell, style=text)


@pet.command()
def reset(shell: Shell) -> None:
    """Put a shell's name and style back to the defaults."""
    _change(shell, name=None, style=None)


def _change(shell: str, **values: str | None) -> None:
    memory = open_book()
    changed = change_shell(Layout(memory.path), memory.settings, shell, **values)
    print(f"{changed.id:<6} {changed.name}  {changed.style}".rstrip())


@pet.command()
def status(as_json: Json = False) -> None:
    """One line for a host's status bar; nothing while the voices are off."""
    memory = open_book()
    values = memory.settings.to_dict()
    presence = read_presence(Layout(memory.path), values["locale"], time.time())
    if as_json:
        print_json({"on": values["pet"] and values["enabled"], **presence._asdict()})
    elif values["pet"] and values["enabled"]:
        print(f"{presence.face} {presence.name} · {presence.state}")


@pet.command()
def avatar(
    shell: Annotated[str, typer.Argument(metavar="SHELL", help="child, work or shared.")],
    picture: Annotated[Path | None, typer.Argument(help="A PNG, JPEG, WebP or GIF file.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Remove the picture.")] = False,
) -> None:
    """Set or reset a shell's face."""
    from memoir.companion.avatars import MAX_UPLOAD_BYTES, set_avatar

    if reset == (picture is not None):
        raise typer.BadParameter("give either a picture or --reset")
    memory, content = open_book(), None
    if picture:
        with picture.open("rb") as file:
            content = file.read(MAX_UPLOAD_BYTES + 1)
    set_avatar(Layout(memory.path), memory.settings, shell, content)
    tell(f"The face of {shell} is {'reset' if reset else 'set'}.")


@pet.command()
def draw(
    prompt: str,
    avatar: Annotated[str, typer.Option(metavar="SHELL", help="Make the picture this shell's face.")] = "",
    as_json: Json = False,
) -> None:
    """Draw a picture with drawModel. This costs money."""
    from memoir.companion import drawing

    memory = open_book()
    try:
        path = drawing.draw(Layout(memory.path), memory.settings, prompt, avatar)
    except MemoirError as error:
        if as_json:
            print_json({"ok": False, "error": str(error)})
        raise
    if as_json:
        print_json({"ok": True, "path": str(path)})
    else:
        print(path)


@access.callback(invoke_without_command=True)
def show_owners(context: typer.Context, as_json: Json = False) -> None:
    """List or change the owners. Everyone else is a stranger, and gets no memory."""
    if context.invoked_subcommand is None:
        owners = read_owners(Layout(open_book().path))
        if as_json:
            return print_json([owner.to_dict() for owner in owners])
        for owner in owners:
            print(f"{owner.channel} {printable(owner.user)}")
    return None


@access.command()
def add(channel: Channel, user: User) -> None:
    """Make someone an owner."""
    change_owners(Layout(open_book().path), checked_identity(channel, user), add=True)
    tell(f"{channel} {printable(user)} is an owner.")


@access.command()
def remove(channel: Channel, user: User) -> None:
    """Make someone a stranger again."""
    change_owners(Layout(open_book().path), checked_identity(channel, user), add=False)
    tell(f"{channel} {printable(user)} is no longer listed.")
