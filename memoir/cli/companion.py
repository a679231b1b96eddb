"""`memoir pet` and `memoir access`."""

from pathlib import Path
from typing import Annotated

import typer

from memoir.cli.shared import Json, open_book, print_json, printable, tell
from memoir.errors import MemoirError

pet = typer.Typer(rich_markup_mode=None)
access = typer.Typer(rich_markup_mode=None)
Shell = Annotated[str, typer.Argument(metavar="SHELL", help="child or work.")]
Channel = Annotated[str, typer.Argument(help="Such as local or telegram.")]
User = Annotated[str, typer.Argument(help="A user id, or * for the whole channel.")]


@pet.callback(invoke_without_command=True)
def show_shells(context: typer.Context, as_json: Json = False) -> None:
    """The companion: its two voices, its face and its drawings."""
    if context.invoked_subcommand is not None:
        return
    memory = open_book()
    shells = memory.companion.shells()
    if as_json:
        print_json({"on": memory.settings["pet"], "shells": [shell._asdict() for shell in shells]})
        return
    for shell in shells:
        print(f"{shell.id:<6} {shell.name}  {shell.style}".rstrip())
    if not memory.settings["pet"]:
        tell("The voices are off; `memoir pet on` switches them on.")


@pet.command()
def on() -> None:
    """Switch the voices on."""
    memory = open_book()
    memory.settings.set("pet", True)
    tell("The voices are on. Begin a message with /work for the plain one.")
    for host in memory.hosts.refresh():
        tell(f"Restart {host} to get the commands /work, /child and /pet there.")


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
    changed = open_book().companion.change(shell, **values)
    print(f"{changed.id:<6} {changed.name}  {changed.style}".rstrip())


@pet.command()
def status(as_json: Json = False) -> None:
    """One line for a host's status bar; nothing while the voices are off."""
    memory = open_book()
    values = memory.settings.to_dict()
    presence = memory.companion.presence()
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
    from memoir.companion.avatars import MAX_UPLOAD_BYTES

    if reset == (picture is not None):
        raise typer.BadParameter("give either a picture or --reset")
    memory, content = open_book(), None
    if picture:
        with picture.open("rb") as file:
            content = file.read(MAX_UPLOAD_BYTES + 1)
    memory.companion.set_avatar(shell, content)
    tell(f"The face of {shell} is {'reset' if reset else 'set'}.")


@pet.command()
def draw(
    prompt: str,
    avatar: Annotated[str, typer.Option(metavar="SHELL", help="Make the picture this shell's face.")] = "",
    as_json: Json = False,
) -> None:
    """Draw a picture with drawModel. This costs money."""
    try:
        path = open_book().companion.draw(prompt, avatar=avatar)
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
    if context.invoked_subcommand is not None:
        return
    owners = open_book().owners.list()
    if as_json:
        print_json([owner.to_dict() for owner in owners])
        return
    for owner in owners:
        print(f"{owner.channel} {printable(owner.user)}")


@access.command()
def add(channel: Channel, user: User) -> None:
    """Make someone an owner."""
    open_book().owners.add(channel, user)
    tell(f"{channel} {printable(user)} is an owner.")


@access.command()
def remove(channel: Channel, user: User) -> None:
    """Make someone a stranger again."""
    open_book().owners.remove(channel, user)
    tell(f"{channel} {printable(user)} is no longer listed.")
