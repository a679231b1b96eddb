"""What the rules need to know about a language, and the few names that they must know in any.

Patterns ignore case, and see a sentence with plain apostrophes and half-width punctuation.
They stay text until they are used, so that a message pays only for its own language.
"""

from typing import NamedTuple

CAPITAL = r"(?=(?-i:[A-ZÀ-Þ]))"
NOTHING = r"(?!)"

# What a claim is about. The user has one of each in SINGLE, so a newer value replaces an older.
NAME, NICKNAME, HOME, EMPLOYER, ZONE = "name", "nickname", "home", "employer", "zone"
AGE, FAVOURITE, GEAR, DIET, ASSISTANT = "age", "favourite", "gear", "diet", "assistant"
SINGLE = (NAME, NICKNAME, HOME, EMPLOYER, ZONE, AGE, FAVOURITE, GEAR, DIET, ASSISTANT)
LIKES, USES, EATS = "likes", "uses", "eats"


def any_of(words: str) -> str:
    """A pattern for any one of the words. An underscore stands for a space."""
    return f"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})"


class Rule(NamedTuple):
    """A sentence that begins with one of the patterns is kept."""

    category: str
    patterns: tuple[str, ...]
    standing: bool = False  # it says "always" itself, so it may speak of "the last commit" or "your answers"
    order: bool = False  # it tells the assistant what to do
    needs_tie: bool = False  # it counts only with "in this repo"
    sign: str = ""  # found in every sentence that its patterns match. Other sentences are spared compiling them.


class Sense(NamedTuple):
    """What a clause claims, for telling whether a later one overturns it.

    Its groups: `it`, the thing; `left`, a thing given up or liked less; `scope`, where the claim holds.
    """

    about: str
    pattern: str
    holds: bool = True  # False for "I don't like", "I no longer live in"
    switch: bool = False  # "I switched to", "I moved to": it says that something else was left
    cue: str = ""  # the word by which people will ask for it, if the sentence lacks it


class Language(NamedTuple):
    sign: str  # found in any sentence that is worth trying
    lead_in: str  # a word that may come before a statement: "by the way"
    rules: tuple[Rule, ...]
    never: str  # found in a sentence that is about the moment, not meant, or not sure
    in_hand: str = NOTHING  # found in one about the work in hand, unless its rule is `standing`
    asked: str = NOTHING  # "remember that": what follows is kept whatever it says
    instruction: str = NOTHING  # begins any order to the assistant, standing or not
    this_project: str = NOTHING  # "in this repo"
    names_project: str = NOTHING  # "this repo", wherever it stands
    here: str = NOTHING  # means the repository in an order or a convention
    every_project: str = NOTHING  # "in all my repos"
    team: str = NOTHING  # "we", "our"
    personal: str = NOTHING  # "I", "my"
    of_the_user: str = NOTHING  # found in a sentence about who the user is, or how they want to be answered
    readings: tuple[Sense, ...] = ()
    filler: str = NOTHING  # adds no fact to a claim: "now", "last Friday"
    beside: str = NOTHING  # found in a clause that overturns nothing: "also", "years ago"
    joint: str = NOTHING  # where a clause may end and another begin
    speaker: str = NOTHING  # begins a clause that stands by itself
    me: str = ""  # the subject that a later clause leaves out
    correction: str = NOTHING  # a whole message that puts `it` in place of what was just said
    take_back: str = NOTHING  # a whole message that withdraws what was just said


# "Our daughter is Ines" is not about a project, as "our backend is Go" is.
KIN = any_of(
    """wife husband partner spouse sons? daughters? kids? child children twins girlfriend boyfriend dogs? cats? puppy
    kitten rabbits? parrot brothers? sisters? mother father mum mom dad"""
)

# People use one of each kind, so "I switched to pnpm" gives up npm without naming it.
KINDS = tuple(
    frozenset(kind.split())
    for kind in (
        "npm yarn pnpm bun",
        "pip poetry pipenv pdm uv",
        "vim neovim nvim emacs vscode zed helix sublime cursor",
        "bash zsh fish nushell",
        "windows macos linux ubuntu debian fedora arch nixos",
        "chrome firefox safari brave vivaldi",
        "docker podman",
        "tabs spaces",
    )
)

OWN_TOOL = any_of(" ".join(name for kind in KINDS for name in sorted(kind)))

# "I moved to Linear" is no change of address, and "I joined Discord" no change of job.
SOFTWARE = any_of(
    " ".join(name for kind in KINDS for name in sorted(kind))
    + r""" vs_code visual_studio intellij pycharm jetbrains xcode mac macbook android ios iphone wsl\d? python rust go
    golang java kotlin swift ruby rails php laravel elixir scala haskell zig typescript javascript node deno react vue
    svelte angular astro next nuxt django flask fastapi flutter tailwind vite webpack jest vitest pytest playwright ruff
    postgres\w* \w*sql\w* mariadb mongo\w* redis kafka kubernetes terraform aws azure gcp hetzner vercel netlify heroku
    cloudflare git github gitlab gitea codeberg bitbucket jira linear notion obsidian logseq todoist trello figma slack
    discord zoom teams telegram signal whatsapp mastodon bluesky twitter reddit instagram facebook linkedin tiktok
    strava spotify netflix gmail outlook fastmail proton\w* claude codex chatgpt copilot gemini dvorak colemak main
    master staging production"""
)

# "I live in Scotland" does not overturn "I live in Glasgow".
COUNTRIES = any_of(
    """uk us usa united_states united_kingdom america europe asia africa england scotland wales ireland france
    germany deutschland spain portugal italy netherlands belgium switzerland austria poland czechia sweden norway
    denmark finland estonia greece turkey ukraine romania russia israel egypt nigeria kenya south_africa india
    pakistan china japan taiwan (?:south_)?korea vietnam thailand indonesia philippines australia new_zealand
    canada mexico brazil argentina chile colombia california texas 中国 日本 美国 英国 德国 法国 加拿大 澳洲"""
)
