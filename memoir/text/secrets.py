"""Finding and masking secrets: a short table of known shapes, since entropy scanners flag plain prose."""

import re

MASK = "[secret]"

_PREFIXED = (
    r"(?<![A-Za-z0-9])(?P<secret>(?:sk|pk|rk)[-_](?=[\w-]*\d)[\w-]{16,}|sk-(?:ant|proj)-[\w-]{16,}|sk-[A-Za-z]{20,}"
    r"|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
    r"|xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
    r"|(?:hf|npm|gsk|r8|whsec|shpat)_[A-Za-z0-9]{24,}|(?:pypi|xai)-[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|(?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
)
_PASSWORD = r"password|passwd|passphrase|passcode|passwort|kennwort|mot de passe|\bpwd|\bpin code|\bpin"
_TOKEN = r"secret|token|api[ _-]?key|access[ _-]?key|private[ _-]?key|secret[ _-]?key|_key|credentials?"
# A look-ahead, because a harmless value can be the cue of the next secret: "secret token abc123…".
_VALUE = r"""(?=(?P<secret>"[^"\n]{3,200}"|'[^'\n]{3,200}'|`[^`\n]{3,200}`|[!-~]{3,2000}))"""
_REFERENCE = r"\$[{(]|\$[A-Z_]+$|[<{]|~?/\w+/|\*+$|[a-z_]+(?:\.[a-z_]+)*[\[(]|[A-Z]+(?:_[A-Z]+)+$|process\.env"

# Each pattern runs only if the lower-cased text holds one of its cues, which keeps hooks quick.
_SHAPES = (
    (("<private",), r"(?is)(?P<secret><private>.*?(?:</private>|\Z))"),
    (("private key",), r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))"),
    (("://",), r"://[^\s:/@]{0,200}:(?P<secret>[^\s/]{1,200})@"),
    (("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    (
        ("bearer ", "basic "),
        r"(?i)(?:\bbearer|authorization: basic) (?P<secret>(?=\S{0,200}[\d=])[\w.~+/=-]{16,})",
    ),
)
_STATED_CUES = ("pass", "pwd", "pin", "kennwort", "secret", "token", "key", "credential")
_STATED = (
    rf"(?i)(?:(?P<password>{_PASSWORD})|{_TOKEN})"
    r"""(?:["']?[ \t]{0,8}(?P<sign>=>|:=|[=:])[ \t]{0,8}|(?: (?:for|to|of|on|at)(?: [\w.'-]{1,40}){1,4}?)?"""
    rf" (?:is now|is|was|ist|lautet|est|to):? |(?P<bare> )){_VALUE}"
)
_CJK_CUES = "密码|口令|密钥|秘钥|令牌|パスワード|暗証番号|password"
_STATED_CJK = (
    rf"(?P<password>{_CJK_CUES})"
    rf"\s{{0,3}}(?P<sign>改成了?|改为|就是|是|为|は|：|(?<=[^ -~])[:=])[\s:：「“]{{0,3}}{_VALUE}"
)
# What people say about a password, as against what it is.
_DESCRIPTIONS = frozenset(
    """stored kept saved managed rotated required optional wrong incorrect invalid valid correct expired
    missing empty hashed encrypted weak strong long short too not never always the and set reset changed
    being still also only now sent passed read used needed shown hidden masked visible checked null none
    str string true false blank unset different same secure something what that this very just""".split()
)


def mask(text: str) -> str:
    """The text with each secret, and anything between `<private>` tags, replaced by a mark."""
    lowered = text.lower()
    found = [m for cues, shape in _SHAPES if any(c in lowered for c in cues) for m in re.finditer(shape, text)]
    if re.search(r"[\w-]{16}", text, re.ASCII):
        found += re.finditer(_PREFIXED, text, re.ASCII)
    spans = [match.span("secret") for match in found]
    for cues, shape in ((_STATED_CUES, _STATED), (_CJK_CUES.split("|"), _STATED_CJK)):
        if any(cue in lowered for cue in cues):
            stated = filter(_is_secret, re.finditer(shape, text))
            spans += [(m.start("secret"), m.start("secret") + len(m["secret"].rstrip(".,;"))) for m in stated]
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def holds_secret(text: str) -> bool:
    return mask(text) != text


def _is_secret(match: re.Match[str]) -> bool:
    """Whether what follows a word like "password" is a value, rather than talk about one."""
    value = match["secret"].rstrip(".,;)").strip("\"'`")
    if value.startswith(MASK) or re.match(_REFERENCE, value):
        return False
    has_digit = any(map(str.isdigit, value))
    cue = (match["password"] or "").lower()
    bare = match.groupdict().get("bare")
    if cue.startswith("pin"):
        return value.isdigit() and len(value) >= 4 and not bare
    if bare:
        return has_digit and not value.isdigit() and len(value) >= (6 if cue else 20)
    if not cue:
        return len(value) >= 20 or (has_digit and len(value) >= 8 and not value.isdigit())
    following = match.string[match.end("secret") : match.end("secret") + 1]
    ends_there = match["secret"][-1] in ".,;\"'`" or following != " "
    return value.lower() not in _DESCRIPTIONS and (not value.isalpha() or ends_there or match["sign"] == "=")
