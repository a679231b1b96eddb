"""What a block of Markdown is to an import: a statement, a mere label, shell commands or a list of steps."""

import re
from collections.abc import Iterator

from markdown_it.tree import SyntaxTreeNode as Node

from memoir.book.model import MAX_LABEL_CHARS
from memoir.text.sentences import one_line

LEADS_IN = r"[:：][*_]*$"
BOLD = r"[^\w*]*(\*\*|__)[^*\n]+\1"

_FORBIDS = (
    r"(?i)\b(?:don['’]?t(?:['’]?s)?|(?:must|should)n['’]t|(?:do|must|should|shall|may) not|not (?:to|allowed|permitted"
    r"|recommended)|never|avoid(?:ed)?|anti[- ]?patterns?|forbidden|prohibited|banned|disallowed|discouraged|deprecated"
    r"|off[- ]limits|no-(?:nos|gos?)|mistakes|pitfalls|bad|wrong|incorrect|nie(?:mals)?|verboten|vermeiden|jamais"
    r"|interdits?|éviter|ne pas|nunca|evitar?|prohibido|proibido|никогда|нельзя|запрещено)\b|^\W*(?:no|not|nicht)\W*$"
    r"|禁止|不要|严禁|避免|切勿|不得|いけない|しないこと|금지|[❌🚫⛔✗✘👎]"
)
_ORDERS = r"(?i)\b(?:do(?:['’]?s)?|always|good|correct|prefer(?:red)?|instead|recommended|allowed)\b|[✅✓✔👍]"
_NAMES_BOTH = r"(?i)\b(?:do(?:['’]?s)?|always|good|best practices)\W*(?:and|&|/|vs|or)\W"
_SAYS_NOTHING = r"(?i)\b(?:th(?:is|ese|ings)|what|to|any|of|the|following|ever|you|we|must|should|please|use)\b|[\W_]"

_NAMES_STEPS = r"(?i)\b(?:steps|procedure|in (?:this )?order|checklist)\b|步骤|流程|手順"
# A numbered list is taken for steps, unless its title or half of its items show that it only counts rules.
_NAMES_RULES = (
    r"(?i)\b(?:rules?|principles?|guidelines|conventions|standards|preferences|priorities|notes|tips|lessons|facts"
    r"|decisions|issues|gotchas|practices|requirements|constraints|concepts|capabilities)\b|规则|原则|规范|注意|ルール"
)
_IS_RULE = r"(?i)\W*(?:always|never|prefers?|avoid|do not|don['’]t|no|must|only|use|utili[sz]e|implement|follow|keep)\b"
_LABEL_WORDS = 4
_VERBS = frozenset(
    "i we always never no not do don't use prefer avoid keep be run write add make follow check ask read put call "
    "utilize implement test commit push build deploy install update create remove delete include return handle "
    "document name".split()
)

_MOST_LINES = 20
_SHELLS = "sh bash shell zsh fish console shell-session terminal powershell ps1 pwsh cmd bat".split()
# For a block with no language: a program's name or a variable, and none of the endings that code or a listing has.
_LIKE_A_COMMAND = r"(?:[A-Z_]+=\S* +)*[a-z.~][\w./+~-]*(?<!/)(?: (?![=:{(|-] )[^─│├└→]*)?(?<![{(\[,;:])"


def text_of(node: Node) -> str:
    """Wrapped lines are joined; a line that starts with a bullet of its own stays a line."""
    content = node.children[0].content if node.children and node.children[0].type == "inline" else ""
    content = re.sub(r"(?s)(?<!`)<!--.*?(-->|\Z)", lambda comment: "" if comment[1] else comment[0], content)
    content = re.sub(r"^<(b|strong)>([^<>]*)</\1>$", r"**\2**", content)
    return "\n".join(map(one_line, re.split(r"\n\s*(?=[•·–-])", content))).strip()


def commands_of(block: Node, is_introduced: bool = True) -> list[str]:
    """A block of shell commands as inline code. Any one line of code will do, if a sentence says what it is for."""
    if block.type not in ("fence", "code_block"):
        return []
    code = block.content.strip()
    if commands := _commands_in(block.info.strip(), code):
        return commands
    return [f"`{code}`"] if is_introduced and code and "\n" not in code and "`" not in code else []


def is_label(text: str) -> bool:
    """Whether it is a few words that name something and say nothing of it, such as "Relative imports"."""
    words = re.findall(r"[\w'./-]+", text.lower().replace("’", "'"))
    if not 0 < len(words) <= _LABEL_WORDS or not words[0].isascii() or re.search(r"[:=`\n\[]|[.!?][*_]*$", text):
        return False
    # "Plays cello" and "Tests are slow" are statements.
    return not (words[0] in _VERBS or (words[1:] and words[0].endswith("s")) or {"is", "are"} & {*words})


def forbids(text: str) -> bool:
    """Whether it speaks against something. "Dos and don'ts" does not."""
    return bool(re.search(_FORBIDS, text.replace("*", "").strip("_"))) and not re.search(_NAMES_BOTH, text)


def is_verdict(text: str) -> bool:
    """Whether it says no more than "Do" or "Never do these", and leaves it to other lines to say what."""
    if len(text) > MAX_LABEL_CHARS:
        return False
    text = text.replace("*", "").strip("_")
    rest, verdicts = re.subn(_ORDERS, "", re.sub(_FORBIDS, " do ", text))
    return bool(verdicts) and not re.sub(_SAYS_NOTHING, "", rest)


def are_titles(block: Node, following: Node | None) -> bool:
    """Whether it is numbered labels that stand apart like headings, the last of them above its text."""
    if block.type != "ordered_list" or not following or following.type != "paragraph":
        return False
    return all(len(item.children) == 1 and is_label(text_of(item.children[0])) for item in block.children) and (
        len(block.children) == 1 or not block.children[0].children[0].hidden  # the parser hides those of a tight list
    )


def with_whole_lists(blocks: list[Node]) -> list[Node]:
    """People seldom indent the code under a step. That cuts a numbered list in pieces, which are joined here."""
    joined: list[Node] = []
    for block in blocks:
        steps = joined[-1].children if joined and joined[-1].type == "ordered_list" else []
        if block.type == "fence" and (steps or (joined and _ends_above_its_code(joined[-1]))):
            joined[-1].children[-1].children.append(block)
        elif steps and block.type == "ordered_list" and "start" in block.attrs:
            steps.extend(block.children)
        else:
            joined.append(block)
    return joined


def are_steps(block: Node, title: str) -> bool:
    if not block.type.endswith("_list") or len(block.children) < 2:
        return False
    if re.search(_NAMES_STEPS, title):
        return True
    if (forbids(title) and not re.match(r"(?i)\W*(?:if|when|to)\b", title)) or all(
        map(_is_only_a_title, block.children)
    ):
        return False
    rules = sum(bool(item.children and re.match(_IS_RULE, text_of(item.children[0]))) for item in block.children)
    return block.type == "ordered_list" and not re.search(_NAMES_RULES, title) and 2 * rules < len(block.children)


def step_lines(steps: Node, unfit: list[Node]) -> Iterator[str]:
    """A line for each item, with its commands, and those nested in it indented. What cannot be held goes to `unfit`."""
    for number, item in enumerate(steps.children, 1):
        marker, parts, nested = f"{number}. " if steps.type == "ordered_list" else "- ", [], list[str]()
        for block in item.children:
            if block.type.endswith("_list"):
                nested += (" " * len(marker) + line for line in step_lines(block, unfit))
            elif text := text_of(block) if block.type == "paragraph" else "; ".join(commands_of(block)):
                if nested:  # it must stay after them
                    nested.append(" " * len(marker) + f"- {one_line(text)}")
                else:
                    parts.append(one_line(text))
            else:
                unfit.append(block)
        if parts or nested:
            yield from [marker + re.sub(r"^\[[ xX]\] ", "", " ".join(parts)), *nested]


def can_be_led(block: Node | None) -> bool:
    return block is not None and (block.type.endswith("_list") or block.type == "table" or bool(commands_of(block)))


def _ends_above_its_code(block: Node) -> bool:
    """Whether it is a list whose last bullet leads in to code, or warns of it."""
    parts = block.children[-1].children if block.type == "bullet_list" else []
    return bool(parts) and bool(re.search(LEADS_IN, text_of(parts[-1])) or forbids(text_of(parts[0])))


def _is_only_a_title(item: Node) -> bool:
    """A label that is in bold with nothing below it, or has only examples of code there."""
    text, below = text_of(item.children[0]) if item.children else "", item.children[1:]
    are_examples = all(block.type == "fence" and not commands_of(block) for block in below)
    return is_label(text) and are_examples and bool(below or re.fullmatch(BOLD, text))


def outline(blocks: list[Node]) -> Iterator[str]:
    """The lines under an item's first. An empty one stands for something that an entry cannot hold."""
    for block in blocks:
        if block.type.endswith("_list"):
            for item in block.children:
                first, *rest = [*outline(item.children)] or ["-"]
                # Entries keep one level, so a deeper one would lose what it belongs to.
                yield "" if rest or not first else f"- {first}"
        else:
            yield text_of(block) if block.type == "paragraph" else "; ".join(commands_of(block))


def _commands_in(language: str, code: str) -> list[str]:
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
