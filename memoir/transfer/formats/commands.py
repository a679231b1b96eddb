"""A short block of shell commands as inline code, which is the form that an entry can hold."""

import re

_MOST_LINES = 20
_SHELLS = "sh bash shell zsh fish console shell-session terminal powershell ps1 pwsh cmd bat".split()
# For a block with no language: a program's name or a variable, and none of the endings that code or a listing has.
_LIKE_A_COMMAND = r"(?:[A-Z_]+=\S* +)*[a-z.~][\w./+~-]*(?<!/)(?: (?![=:{(|-] )[^─│├└→]*)?(?<![{(\[,;:])"


def commands_in(language: str, code: str) -> list[str]:
    """Each command in backticks, with its comment. Nothing if the block is something else."""
    lines = [line.strip() for line in re.sub(r"\s*\\\n\s*", " ", code).split("\n") if line.strip()]
    language = language.lower().partition(" ")[0]
    if len(lines) > _MOST_LINES or "`" in code or language not in ("", *_SHELLS):
        return []
    if any(line.startswith("$ ") for line in lines):  # a session: the other lines are what was printed
        lines = [line.removeprefix("$ ") for line in lines if line.startswith(("$ ", "#"))]
    commands, above = [], ""
    for line in lines:
        if line.startswith("#"):
            above = line.strip("#: ")
            continue
        command, remark = _without_comment(line)
        is_script = re.match(r"(?:for|while|if|case|function)\b|.*(?:<<|[{(]$)", command)
        if is_script or not (language or re.fullmatch(_LIKE_A_COMMAND, command)):
            return []
        remark = "; ".join(filter(None, (above, remark)))
        commands.append(f"`{command}` ({remark})" if remark else f"`{command}`")
        above = ""
    return commands


def _without_comment(line: str) -> tuple[str, str]:
    for sign in re.finditer(r"\s#\s", line):
        command = line[: sign.start()]
        if command.count('"') % 2 == command.count("'") % 2 == 0:
            return command.rstrip(), line[sign.end() :].strip()
    return line, ""
