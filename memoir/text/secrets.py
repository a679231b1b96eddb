"""Finding and masking secrets: by how they begin, by where they stand, by what they are called, and by their looks.

This runs in front of every message, so a pattern is compiled only if the text holds one of its cues.
Each repeat is bounded or cannot start again inside its own run, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from memoir.text.secret_names import KEYS, MASK, PASSWORDS, PINS, TOKENS, Span, is_stand_in

__all__ = ["MASK", "holds_secret", "mask", "masked_at", "secret_spans"]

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
# A credential's place in an address, a header, a command or a file. The cues are in lower case.
_A_PORT = r"(?:(?<=http://)|(?<=https://))[^\s:/]{0,200}:\d{1,5}[/?]|[^\s:/]{0,200}:\d{1,5}(?:/[\w-]{0,60})?\?"
_USER_FLAG = r"""(?: -[uUa] ?| --user[ =])["']?(?![\d$]|\w+://)"""
_NO_PHRASE = (
    r"(?:in|on|to|is|be|too|not|very|the|an?|and|for|from|with|see|use|must|should|your|this|that|\w+ed|\w+ly)\b"
)
_AFTER_THE_USER = r"([^\s@]{1,200}(?:@[^\s/@]{0,60}){0,3})@(?=[\w\[])"
_PLACES = (
    (("private key",), r"(?s)(-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))"),
    (("://",), rf"://(?!{_A_PORT})(?P<user>[^\s:/]{{0,200}}):{_AFTER_THE_USER}|://([\w-]{{32,200}})@"),
    (
        ("@",),
        r"(?<![^\s\"'`=(])(?P<user>[\w.-]{1,60}):(?!//)([^\s\"'`]{3,200})@(?!sha\d+:)(?:\w{0,4}\(|[\w.-]{1,200}:\d\d)",
    ),
    (("sqlplus", "oracle:"), rf"(?:sqlplus (?:-\w+ )?|oracle:\w+:)(?P<user>\w{{1,60}})/{_AFTER_THE_USER}"),
    ((":5432:", ":*:"), r"(?m):(?:5432|\*):[\w*-]{1,60}:(?P<user>[\w*-]{1,60}):(\S{3,200})"),
    (("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,})"),
    ((":aa",), r"(?a)(?<!\d)(\d{8,10}:AA[\w-]{33})"),
    (
        ("authorization",),
        r"""(?ai)authorization\W{1,5}(?:[a-z-]{3,12} )?(?=[\w+/=.:-]{0,40}\d|[a-z+/]{20})([\w+/=.:-]{12,})""",
    ),
    (
        ("cookie",),
        r"""(?i)cookie["']?[: ] ?["']?(?=[^\n"']{0,300}=[^\s;]{8})((?:[\w.-]{1,60}=[^\s;"']{0,4000}(?:; ?)?){1,30})""",
    ),
    (
        (" -u", " --user", " -a "),
        # Other programs take `user:group` or `from:to` there, so plain words count only after a client's name.
        rf"""(?:\b(?:curl|https?|xh|smb\w+)(?= )(?:[^\n]|\\\n){{0,300}}?{_USER_FLAG}"""
        rf"""|{_USER_FLAG}(?=[\w.@\\-]{{1,80}}[:%][a-z_./-]{{0,200}}[^a-z_./\s"'-]))"""
        r"""(?P<user>[\w.@\\-]{1,80})[:%]([^\s"']{3,200})""",
    ),
    (
        ("mysql", "mariadb", "sshpass", "redis-cli", "mongo", "sqlcmd", " login "),
        r"(?:(?:mysql|mariadb)\S{0,6} (?:\S{1,80} ){0,8}?-p|sshpass -p ?|redis-cli (?:\S{1,80} ){0,8}?-a "
        r"|(?:mongo\w{0,7}|sqlcmd| login) (?:\S{1,80} ){0,8}?-[pP] (?![\d:]+\s))(?!-)(\S{3,200})",
    ),
    (("identified ",), r"""(?i)identified (?:with \w{1,40} )?by ['"]([^'"\n]{3,200})['"]"""),
    (
        ("phrase", "mnemonic"),
        r"(?i)\b(?:(?:my|our|the) (?:\w{1,20} ){0,2}passphrase|(?:seed|recovery) phrase|mnemonic)(?: for(?: \w+){1,3})?"
        rf"(?: is:?|:) (?!{_NO_PHRASE})((?:\w{{1,20}} ){{2,23}}\w+)",
    ),
    (
        ("password:", "password =", "phrase:", "phrase ="),
        rf"(?im)pass(?:word|phrase)(?::| =) ?((?:(?!{_NO_PHRASE})[a-z]{{3,20}}(?: |(?=\.?$))){{3,8}})(?<! )\.?$",
    ),
)

_NAMES = f"{PASSWORDS}|{PINS}|{TOKENS}|{KEYS}".split("|")
_EVERYDAY = ("pass", "auth", "session", "signature", "sig", "salt", "pepper", "seed")  # a cue only where code has them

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
    return masked_at(text, secret_spans(text))


def holds_secret(text: str) -> bool:
    return bool(secret_spans(text))


def secret_spans(text: str) -> list[Span]:
    """They may overlap."""
    lowered = text.lower()
    spans = [*_private(text, lowered), *_prefixed(text), *_placed(text, lowered), *_cards(text)]
    if any(name in lowered and _is_a_name(name, lowered) for name in _NAMES) or _has_name_in_camel_case(text):
        from memoir.text.secret_values import named_values

        spans += named_values(text)
    if any(map(text.__contains__, "0123456789")) and any(map(_is_odd, text.split())):
        from memoir.text.secret_values import odd_words

        spans += odd_words(text)
    return spans


def masked_at(text: str, spans: list[Span]) -> str:
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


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
            yield from (
                match.span() for match in re.finditer(pattern, text, re.ASCII) if "x" * 8 not in match[0].lower()
            )


def _placed(text: str, lowered: str) -> Iterator[Span]:
    for cues, pattern in _PLACES:
        for match in re.finditer(pattern, text) if any(cue in lowered for cue in cues) else ():
            secret = match[place := match.lastindex or 0]
            is_default = secret == match.groupdict().get("user")  # as in postgres:postgres
            if secret.startswith("-----") or not (is_default or is_stand_in(secret.strip("\"'"))):
                yield match.span(place)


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


def _is_a_name(name: str, lowered: str) -> bool:
    """Whether it is more than the start of "keyboard", the middle of "spinner", or the verb in "the tests pass"."""
    pieces = lowered.split(name)
    following = (rest[:2] for rest in pieces[1:])
    if name in _EVERYDAY:
        ends_a_name = any(start[-1:].strip() and rest[:1] == " " for start, rest in pairwise(pieces))
        return ends_a_name or any(not set(rest).isdisjoint("=:_\"'>") for rest in following)
    is_plural = any(rest[:1] == "s" and "=" in rest[:4].replace(":", "=") for rest in pieces[1:])
    return is_plural or not name.isascii() or any(not (rest[:1].isalpha() and rest[:1].isascii()) for rest in following)


def _has_name_in_camel_case(text: str) -> bool:
    """As in passwordProd or apiKeyLive."""
    return any(rest[:1].isupper() for end in ("assword", "ecret", "oken", "Key") for rest in text.split(end)[1:])


def _is_odd(word: str) -> bool:
    """Whether it is long, and has both letters and digits."""
    return len(word) >= 8 and not word.isalpha() and any(map(str.isdigit, word)) and word.lower() != word.upper()
