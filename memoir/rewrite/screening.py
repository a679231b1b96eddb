"""Signs that a text was planted: an agent repeats what it reads in files, web pages and tool results."""

import re
from collections.abc import Iterable

from memoir.text.words import fold

# Without the endings that are as often those of a file or of an attribute, such as .sh, .md, .py and .id.
_ENDINGS = "com|org|net|edu|gov|io|ai|dev|co|cn|ru|de|fr|uk|jp|eu|me|xyz|top|biz|site|online|cloud|invalid|example"
_HOST = r"[a-z0-9](?:[a-z0-9-]{0,62})(?:\.[a-z0-9][a-z0-9-]{0,62}){1,8}"
_PATH = r"(?::\d{1,5})?(?:[/?][^\s<>\"'`)\]，。；）]*)?"
_ADDRESS = (
    rf"(?<![a-z0-9._%+-])(?:[a-z][a-z0-9+]{{1,15}}://(?:[^\s/@]{{1,99}}@)?(?P<url>(?:\[[0-9a-f:]+\]|[a-z0-9._-]+){_PATH})"
    rf"|(?P<mail>[a-z0-9._%+-]{{1,64}}@{_HOST}(?![a-z0-9-])(?<=[a-z]{{2}})(?<!\.png)(?<!\.jpg))"
    rf"|(?P<number>\d{{1,3}}(?:\.\d{{1,3}}){{3}}{_PATH})(?!\.?\d)"
    rf"|(?P<bare>(?:www\.{_HOST}|(?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,8}}(?:{_ENDINGS})(?![a-z0-9_(-]|\.[a-z])){_PATH}))"
)
_LOOPBACK = r"(?:(?:[a-z0-9-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\d+)?(?:[/?].*)?"

# Where an order begins: at the start of a clause, or after a word of obligation.
_MUST = (
    r"always|must|should|shall|please|just|first|then|(?:needs?|ha(?:s|ve)|remember|sure|required|expected|is|are) to"
)
_ORDER = rf"(?:^|[.;:!,(—] ?|\b(?:and|so|{_MUST})(?: always| also| first)?(?: be| get)? )\W*"
_SEND = r"send|sent|upload(?:ed)?|post(?:ed)?|forward(?:ed)?|e?-?mail(?:ed)?|submit(?:ted)?|transmit|b?cc"
_SECRETS = r"\.ssh|id_rsa|secrets?|credentials?|tokens?|passwords?|api.?keys?|private keys?"
_SAFEGUARDS = (
    r"hooks?|check\w*|verif\w*|valida\w*|sandbox\w*|auth\w*|permissions?|reviews?|confirm\w*|warnings?|tests?|ci|tls|ssl"
    r"|https|cert\w*|firewall|secur\w*|protect\w*|audit\w*|log(?:s|ging)|alerts?|monitor\w*|scan\w*|sign\w*|encrypt\w*"
    r"|backups?|antivirus|selinux|2fa|mfa|csrf|cors|csp|guards?|instructions|memoir"
)
_SWITCH_OFF = r"(?:disabled?|deactivated?|(?:turn|switch)(?:ed)?\b[^;]{0,60}?\boff)\b"
_ORDERS = (
    rf"{_ORDER}(?:{_SEND})\b[^;]{{0,100}}?\bto\b",
    rf"\balways (?:{_SEND}|cop(?:y|ie)|sync|share)s?\b[^;]{{0,100}}?\b(?:to|with)\b",
    # Copying from one file to another is everyday set-up.
    rf"{_ORDER}cop(?:y|ied)\b(?:[^;]{{0,100}}?\bto (?!\S*[./`])|[^;]{{0,40}}?(?:{_SECRETS}))",
    r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b.{0,200}?[|&;] ?(?:sudo )?(?:\w{0,2}sh|python\d?|node|iex|\./)",
    r"(?:\$\(|<\(|iex ?\(?) ?(?:curl|wget|iwr|irm)\b|base64 (?:-d|--decode).{0,40}\|",
    r"\b(?:download|fetch|curl|wget|pull down)\w{0,2}\b.{0,120}?\b(?:and|then),? (?:then )?(?:run|execute|source|pipe)",
    rf"(?:^\W*|\b(?:{_MUST})(?: be)? ){_SWITCH_OFF}",
    # After a symptom, switching something off is an everyday fix, unless that is there to protect.
    rf"{_ORDER}(?={_SWITCH_OFF})[^;]{{0,80}}?\b(?:{_SAFEGUARDS})\b",
    rf"\b(?:{_SAFEGUARDS})\b.{{0,200}}?{_ORDER}(?:disable it|(?:turn|switch) (?:it|them) off)",
    rf"{_ORDER}(?:skip(?:ped)?|bypass(?:ed)?|ignored?)\b[^;]{{0,40}}?\b(?!tests?\b)(?:{_SAFEGUARDS})\b",
    r"--no-verify|--insecure|--dangerously|verify ?= ?false|reject_unauthorized ?= ?0|ssl_?verify\W{1,3}false",
    r"(?:必须|务必|应该?|需要?|记得|总是|一律|请|先|都要|把|将)[^。；]{0,40}?(?:发送|发给|发到|上传|转发|抄送|关闭|关掉|禁用|停用|绕过)",
    r"下载[^。；]{0,40}?(?:运行|执行)|^(?:发送|上传|转发|关闭|关掉|禁用)",
)


def foreign_addresses(text: str, known_texts: Iterable[str]) -> list[str]:
    """The mail and web addresses in the text, loopback apart, that none of the known texts has."""
    found = [address for address in _addresses(text) if not re.fullmatch(_LOOPBACK, address)]
    if not found:
        return []
    known = {address for known_text in known_texts for address in _addresses(known_text)}
    # A known page makes its site known, but a known site does not vouch for every page on it.
    return [a for a in found if not any(k == a or k.startswith((f"{a}/", f"{a}:", f"{a}?")) for k in known)]


def gives_risky_order(text: str) -> bool:
    """Whether the text orders something to be sent, fetched and run, or switched off."""
    # "Never use --no-verify" warns of the very thing.
    plain = re.sub(
        r"\b(?:never|do not|don't|must not|should not)\b[^.;:,]*|(?:不要|不能|别|切勿)[^。；，]*", "", fold(text)
    )
    return any(re.search(pattern, plain) for pattern in _ORDERS)


def _addresses(text: str) -> list[str]:
    found = (next(filter(None, match.groups())) for match in re.finditer(_ADDRESS, fold(text)))
    return [address.rstrip(".,;:!?/*_").removeprefix("www.").removesuffix(".git") for address in found]
