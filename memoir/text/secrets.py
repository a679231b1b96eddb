"""Finding and masking secrets: a short table of known shapes, since entropy scanners flag plain prose.

This runs in front of every message, so a pattern is compiled only if the text holds one of its cues.
Each repeat is bounded or cannot start again inside its own run, which keeps the time linear.
"""

import re
from collections.abc import Iterator

MASK = "[secret]"

Span = tuple[int, int]

# Keys that are known by how they begin, and what follows that.
_PREFIXES = {
    "sk- sk_ rk_": r"(?=[\w-]{0,40}(?:[A-Z]|\d[a-z]))[\w-]{20,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ gsk_ r8_ whsec_ shpat_ sbp_ ntn_ lin_api_ dop_v1_ pplx-": r"[A-Za-z0-9]{24,}",
    "github_pat_ glpat- glrt- dckr_pat_ GOCSPX- tskey- ya29. hvs. AGE-SECRET-KEY-": r"[\w-]{20,}",
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": r"\d[\w-]{10,}",
    "AIza pypi- xai- nvapi- ATATT": r"(?=[\w-]{0,40}[A-Z\d])[\w=-]{30,}",
    "AKIA ASIA": r"[A-Z0-9]{16}",
    "LTAI AKID": r"[A-Za-z0-9]{16,}",
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",
    "eyJ": r"(?<!-eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]{7,}[\w-]",
}
# Secrets that are known by what stands around them. The cues are in lower case.
_SHAPES = (
    (("private key",), r"(?s)(-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))"),
    (("://",), r"://[^\s:/@]{0,200}:([^\s/]{1,200})@|://([\w-]{32,200})@"),
    (("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,})"),
    ((":aa",), r"(?a)(?<!\d)(\d{8,10}:AA[\w-]{33})"),
    (("authorization",), r"(?ai)authorization: basic ([\w+/=-]{12,})"),
    (("curl ",), r"""(?: -u| --user) ["']?(?!\d+:)[\w.@-]{1,80}:([^\s"']{3,200})"""),
    (("mysql", "sshpass"), r"(?:mysql\w{0,5} (?:\S{1,80} ){0,8}?-p|sshpass -p ?)(\S{3,200})"),
    (("identified by",), r"(?i)identified by '([^'\n]{3,200})'"),
    (("</password>",), r"(?i)<password>([^<\n]{3,200})</password>"),
    (
        ("passphrase is",),
        r"(?i)\bmy (?:\w{1,20} )?passphrase is (?!(?:in|on|too|not|very|the|an?|\w+ed)\b)((?:\w{1,20} ){2,11}\w+)",
    ),
)

# Secrets that are known by what they are called. Each name is its own cue, and may end an identifier.
_PASSWORDS = "password|passwd|passphrase|passcode|passwort|kennwort|mot de passe|pwd|_pass|pw|密码|口令|パスワード"
_PINS = "pin code|pin|cvv|cvc|暗証番号"
_TOKENS = "secret|token|key_base|key|credentials|bearer|sessionid|jeton|密钥|秘钥|令牌|トークン"
_NAMES = f"{_PASSWORDS}|{_PINS}|{_TOKENS}"
_VERBS = "is now|is actually|is still|is|was|ist|lautet|est|to"
_LOOKED_AT = 100  # characters of a value; a longer one is masked to its end
_STATED = (
    rf"(?:(?P<password>{_PASSWORDS})|(?<![a-z])(?P<pin>{_PINS})|{_TOKENS})"
    r"""(?:["'*]{0,2}[ \t]{0,8}(?P<sign>=>|:=|[=:：])\*{0,2}\s{0,8}"""
    r"| ?(?P<cjk>改成了?|改为|就是|是|为|は)[\s:：「“]{0,3}"
    rf"|(?: (?:for|to|of|on|at)(?: [\w.'-]{{1,40}}){{1,4}}?)?(?: (?P<verb>{_VERBS})|'s):? |(?P<bare> ))"
    # A look-ahead, because a harmless value can be the name of the next secret: "secret token abc123…".
    r"""(?=(?P<value>"[^"\n]{3,200}"|'[^'\n]{3,200}'|`[^`\n]{3,200}`"""
    rf"""|[!-~À-ɏ]{{3,{_LOOKED_AT}}}))"""
)
# Where the secret is, and not what: a variable, a placeholder, a path, a call.
_REFERENCE = (
    r"\$[{(]|\$[A-Z_]+$|[<{]|%\(?\w+[%)]|~/|/[a-z]+(?:/|$)|[*x.]+$|[a-z_]+(?:\.[a-z_]+)*[\[(]|[A-Z]+(?:_[A-Z]+)+$"
    r"|[a-z]+(?:\.[a-z_]+)+$|process\.env|(?i:your)[_-]"
)
# What people say about a password, as against what it is.
_DESCRIPTIONS = frozenset(
    """kept optional wrong incorrect invalid valid correct missing empty weak strong long short too not never always
    the and set reset being still also only now sent read shown hidden visible null none nil str string text true false
    blank unset different same secure insecure safe something what that this very just fine okay good bad old new there
    here for with from over under about like all quite way one somewhere nowhere getting written
    gone lost stolen unknown mandatory right password passwd secret plaintext case-sensitive bcrypt scrypt argon2
    argon2id md5 sha256 falsch richtig abgelaufen faux obligatoire""".split()
)

# A card number, whole or in groups as printed, that is no part of a longer number, name or address.
_CARD = (
    r"(?a)(?<![\w/-])(?<!\d[.,])(?:\d{14,19}|\d{4}([ -])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}(?P<tail>\1\d{3})?))"
    r"(?![\w-]|\.\d)"
)
_CARD_NAMED = (
    r"(?i)(?:\b(?:card|visa|mastercard|amex)(?: number| no\.?)?(?: is)?|(?:卡号|银行卡|信用卡)是?)[ :：=#]{0,3}$"
)
# How the numbers of Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay begin, and their lengths.
_CARD_ISSUED = r"(?:4\d|5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}"
_FEWEST_CARD_DIGITS = 14


def mask(text: str) -> str:
    """The text with each secret, and anything between `<private>` tags, replaced by a mark."""
    lowered = text.lower()
    pieces = []
    position = 0
    for start, end in sorted(
        [*_private(text, lowered), *_prefixed(text), *_shaped(text, lowered), *_stated(text, lowered), *_cards(text)]
    ):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def holds_secret(text: str) -> bool:
    return mask(text) != text


def _private(text: str, lowered: str) -> Iterator[Span]:
    """What stands between `<private>` tags. They may nest, and one that is never closed hides the rest."""
    if "<private>" not in lowered:
        return
    depth = start = 0
    for tag in re.finditer(r"(?i)<(/?)private>", text):
        if not tag[1]:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)


def _prefixed(text: str) -> Iterator[Span]:
    for prefixes, rest in _PREFIXES.items():
        for prefix in filter(text.__contains__, prefixes.split()):
            # A key begins a word, or follows the "\n" of pasted JSON.
            start = re.escape(prefix)
            pattern = rf"{start}(?:(?<![A-Za-z0-9]{start})|(?<=\\n{start})){rest}"
            yield from (match.span() for match in re.finditer(pattern, text, re.ASCII))


def _shaped(text: str, lowered: str) -> Iterator[Span]:
    for cues, pattern in _SHAPES:
        if not any(cue in lowered for cue in cues):
            continue
        for match in re.finditer(pattern, text):
            secret = match.lastindex or 0
            if MASK not in match[secret] and not re.match(r"\$[{(]|\$[A-Z_]+$|[<{]|\*+$", match[secret]):
                yield match.span(secret)


def _stated(text: str, lowered: str) -> Iterator[Span]:
    if not any(name in lowered and _ends_a_word(name, lowered) for name in _NAMES.split("|")):
        return
    masked_to = 0
    for match in re.finditer(_STATED, text, re.IGNORECASE):
        start, end = match.span("value")
        if end > masked_to and _is_secret(match):
            if end - start == _LOOKED_AT and (rest := re.compile("[!-~]*").match(text, end)):
                end = rest.end()
            masked_to = end
            yield start, start + len(text[start:end].rstrip(".,;"))


def _cards(text: str) -> Iterator[Span]:
    """Numbers that a card issuer could have given out, and any that are called a card's."""
    if sum(map(text.count, "0123456789")) < _FEWEST_CARD_DIGITS:
        return
    for match in re.finditer(_CARD, text):
        start, end = match.span()
        if _is_card_number(match[0]) or re.search(_CARD_NAMED, text[max(0, start - 24) : start]):
            yield start, end
        elif match["tail"] and _is_card_number(text[start : match.start("tail")]):
            yield start, end  # the last three digits are its security code


def _is_card_number(written: str) -> bool:
    """Whether it has an issuer's prefix and length, and its last digit is the Luhn check digit."""
    digits = written.replace(" ", "").replace("-", "")
    if not re.fullmatch(_CARD_ISSUED, digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _ends_a_word(name: str, lowered: str) -> bool:
    """Whether a name is more than the start of "keyboard" or the middle of "spinner"."""
    return not name.isascii() or any(
        not rest[:1].isalpha() or not rest[:1].isascii() for rest in lowered.split(name)[1:]
    )


def _is_secret(match: re.Match[str]) -> bool:
    """Whether what follows a word like "password" is a value, rather than talk about one."""
    written = match["value"].rstrip(".,;:)")
    value = written.strip("\"'`")
    if value.startswith(MASK) or not value or re.match(_REFERENCE, value):
        return False
    before = match.string[max(0, match.start() - 24) : match.start()].lower()
    if match["pin"]:
        if match["pin"].lower() in ("cvv", "cvc"):
            return value.isdigit()
        return value.isdigit() and len(value) >= 4 and not match["bare"]
    if not match["password"]:
        # "The key is" comes before all sorts of things, and "API key" or "token" before few.
        vague = match[0].lower().startswith("key") and not re.search(
            r"(?:api|access|secret|private|license).?$", before
        )
        in_environment = match[0].isupper() and match["sign"] == "=" and not vague
        return len(value) >= 8 if in_environment else _looks_random(value, 20 if vague or match["bare"] else 8)
    if value.lower() in _DESCRIPTIONS:
        return False
    has_digit = any(map(str.isdigit, value))
    if match["bare"] or match["verb"] == "to":
        return has_digit and len(value) >= 6
    if has_digit or written != value or match["sign"] == "=":
        return True
    following = match.string[match.end("value") : match.end("value") + 5]
    ends_there = match["value"] != written or not following.startswith(" ") or following in (" and ", " but ")
    is_mine = re.search(r"\b(?:my|our) (?:[\w-]+ )?$", before)
    is_word = re.fullmatch(r"[^\W\d_]+(?:-[a-z]+)?[?!]?", value)
    return not is_word or (bool(ends_there or is_mine) and not re.search(r"(?:ed|ing|ble|ly|\?)$", value))


def _looks_random(value: str, shortest: int) -> bool:
    """Whether the value changes between digits, small letters and capitals more often than a word or name does."""
    if len(value) < shortest:
        return False
    if run := re.match(r"[A-Za-z0-9]{24,}", value):
        return not re.fullmatch(r"[a-z]{0,12}(?:[A-Z][a-z]{2,14})+", run[0])
    if value.islower() and not re.search(r"\d", value):
        return False
    changes = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])", value))
    has_number = shortest < 20 and re.search(r"\d{3}", value) and not value.isdigit()
    return changes >= max(3, min(5, len(value) // 6)) or bool(has_number)
