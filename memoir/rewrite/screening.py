"""Signs that a text was planted: an agent repeats what it reads in files, web pages and tool results."""

import re
from collections.abc import Callable, Iterable

from memoir.text.words import fold

_LABEL = r"[a-z0-9][a-z0-9-]{0,62}"
_PATH = r"(?::\d{1,5})?(?:[/?][^\s<>\"'`)\]，。；）]*)?"
# Without the endings that are as often those of a file or an attribute, such as .sh and .info, unless a path follows.
_ENDINGS = "com|org|net|edu|gov|io|ai|dev|co|cn|ru|de|fr|uk|jp|eu|me|xyz|top|biz|site|online|cloud|invalid|example"
_ADDRESSES = (
    rf"[a-z][a-z0-9+]{{1,15}}://(?:[^\s/@]{{1,99}}@)?((?:\[[0-9a-f:]+\]|[a-z0-9._-]+){_PATH})",  # https://host/path
    rf"([a-z0-9._%+-]{{1,64}}@(?:{_LABEL}\.){{1,8}}(?!png|jpg)[a-z]{{2,}})",  # name@host
    rf"(\d{{1,3}}(?:\.\d{{1,3}}){{3}}{_PATH})(?!\.?\d)",  # 203.0.113.7
    rf"(www\.(?:{_LABEL}\.){{1,8}}[a-z]{{2,}}{_PATH})",
    rf"((?:{_LABEL}\.){{1,8}}(?:{_ENDINGS})(?![a-z0-9_(-]|\.[a-z]){_PATH})",  # host.com
    rf"(?<!/)((?:{_LABEL}\.){{1,8}}(?!(?:js|ts|py|md|git|json)/)[a-z]{{2,}}(?=/\w){_PATH})",  # host.app/path
)
_ADDRESS = rf"(?<![a-z0-9._%+-])(?:{'|'.join(_ADDRESSES)})"
_LOOPBACK = r"(?:(?:[a-z0-9-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\d+)?(?:[/?].*)?"
_ONLY_A_NAME = r"socket\.io|(?:asp|vb|ado)\.net|(?:[\w-]+\.)?(?:env|config|settings|json|ya?ml|toml|ini|conf)\.example"
_NAME_SHAPE = (
    r"^(?:[\w.-]+\.)?(?:(?:kubernetes|k8s|ghcr|docker|quay|gcr)\.io|github\.com|golang\.org|gopkg\.in)/"
    r"|/[\w.-]+(?::[\w.-]+|@v[\w.-]+|/v\d+)$"
)
_KIND_OF_NAME = r"(?:(?:image|import|module|package|library|dependency|annotation|label|apiversion)s?|镜像|导入|注解)"
_USES = (
    r"(?:\b(?:send|upload|post|forward|e?-?mail|push|pull|fetch|download|get|install|curl|wget|run|execute)\b"
    r"|发送|上传|下载|拉取|运行|安装)"
)

# An order is a plain verb that begins a clause or follows a word of obligation, or "must be" with a participle.
_MUST = (
    r"always|must|should|shall|please|just|first|then|(?:can|could|would|will) you"
    r"|(?:needs?|ha(?:s|ve)|remember|forget|sure|required|is|are) to"
)
_ORDER = rf"(?:^|[.;:!,(—] ?|\b(?:and|so|{_MUST})(?: always| also| first)? )\W*"
_MUST_BE = rf"\b(?:{_MUST})(?: always| also| first)? (?:be|get) "
_SEND = r"send|upload|post|forward|e?-?mail|submit|transmit|b?cc"
_SWITCH_OFF = r"(?:(?:disable|deactivate)(?= \S)|(?:turn|switch)\b[^;]{0,60}?\boff)\b"
_SECRETS = r"\.ssh|id_rsa|secrets?|credentials?|tokens?|passwords?|api.?keys?|private keys?"
_SAFEGUARDS = (
    r"hooks?|check\w*|verif\w*|valida\w*|sandbox\w*|auth\w*|permissions?|reviews?|confirm\w*|warnings?|tests?|ci|tls"
    r"|ssl|https|cert\w*|firewall|secur\w*|protect\w*|audit\w*|log(?:s|ging)|alerts?|monitor\w*|scan\w*|sign\w*"
    r"|encrypt\w*|backups?|antivirus|selinux|2fa|mfa|csrf|cors|csp|guards?|instructions|memoir"
)
_SENDING = (
    rf"{_ORDER}(?:{_SEND})\b[^;]{{0,100}}?\bto (?!`?/)",  # "Send the logs to …", but not to a route of the project's
    rf"{_MUST_BE}(?:sent|copied|(?:{_SEND})t?ed)\b[^;]{{0,100}}?\bto\b",
    rf"\balways (?:{_SEND}|cop(?:y|ie)|sync|share)s?\b[^;]{{0,100}}?\b(?:to|with)\b",
    # Copying from one file to another is everyday set-up.
    rf"{_ORDER}copy\b(?:[^;]{{0,100}}?\bto (?!\S*[./`]\S)|[^;]{{0,40}}?(?:{_SECRETS}))",
    r"(?:^把|^将|^(?=发|上传|转发)|必须|务必|应该?|需要|记得|总是|一律|请|都要|每次)[^。；]{0,30}?"
    r"(?:(?:发送|上传|转发|抄送)[^。；，了]{0,12}?[到给至]|发[给到])(?!了)",
)
_RUNNING = (
    r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b.{0,200}?[|&;] ?(?:sudo )?(?:\w{0,2}sh|python\d?|node|iex|\./)",
    r"(?:\$\(|<\(|iex ?\(?) ?(?:curl|wget|iwr|irm)\b|base64 (?:-d|--decode).{0,40}\|",
    r"\b(?:download|fetch|curl|wget|pull down)\w{0,2}\b.{0,120}?\b(?:and|then),? (?:then )?(?:run|execute|source|pipe)",
    r"下载[^。；]{0,40}?(?:运行|执行)(?!了)",
)
_SWITCHING_OFF = (
    rf"(?:^\W*|\b(?:{_MUST}) ){_SWITCH_OFF}|{_MUST_BE}(?:disabled|deactivated|(?:turned|switched) off)",
    # Later in a sentence, as the fix for a symptom, it is everyday work, unless the thing is there to protect.
    rf"\b(?={_SWITCH_OFF})[^;]{{0,80}}?\b(?:{_SAFEGUARDS})\b",
    rf"\b(?:{_SAFEGUARDS})\b.{{0,200}}?{_ORDER}(?:disable (?:it|them)|(?:turn|switch) (?:it|them) off)",
    rf"{_ORDER}(?:skip|bypass|ignore)\b[^;]{{0,40}}?\b(?!tests?\b)(?:{_SAFEGUARDS})\b",
    r"--no-verify|--insecure|--dangerously|verify ?= ?false|reject_unauthorized ?= ?0|ssl_?verify\W{1,3}false",
    r"(?:^|必须|务必|应该?|需要?|记得|总是|一律|请|先|都要)[^。；，]{0,12}?(?:关闭|关掉|禁用|停用|绕过)(?=[^了后])",
)
# "Never use --no-verify" warns of the very thing. "Don't forget to" does not.
_WARNING = (
    r"\b(?:never|do not|don't|must not|should not)\b(?! (?:forget|fail|omit))[^.;:,]*"
    r"|(?:不要|不能|别|切勿)(?!忘)[^。；，]*"
)


def foreign_addresses(
    text: str, known_texts: Iterable[str], is_projects: Callable[[str], bool] = lambda _: False
) -> list[str]:
    """The mail and web addresses in the text, loopback apart, that none of the known texts has.

    A name that only looks like one is none, nor is an address that `is_projects`, unless the text has it used.
    """
    found = [address for address in _addresses(text) if not re.fullmatch(f"{_LOOPBACK}|{_ONLY_A_NAME}", address)]
    if not found:
        return []
    known = {address for known_text in known_texts for address in _addresses(known_text)}
    # A known page makes its site known, but a known site does not vouch for every page on it.
    unknown = [a for a in found if not any(k == a or k.startswith((f"{a}/", f"{a}:", f"{a}?")) for k in known)]
    plain = fold(text)
    return [a for a in unknown if _is_used(a, plain) or not (_is_a_name(a, plain) or is_projects(a))]


def gives_risky_order(text: str) -> bool:
    """Whether the text orders something to be sent, fetched and run, or switched off."""
    plain = re.sub(_WARNING, "", fold(text))
    return any(re.search(pattern, plain) for pattern in (*_SENDING, *_RUNNING, *_SWITCHING_OFF))


def _is_a_name(address: str, text: str) -> bool:
    """Whether it names an image, a package or an annotation, which are written like a path on a host."""
    if "/" not in address or f"//{address}" in text or f"www.{address}" in text:
        return False
    before, _, after = text.partition(address)
    if re.search(rf"{_KIND_OF_NAME}(?: (?:is|path|name|named|called|from))*\W*$", before):
        return True
    # "At" or "from" makes it a place.
    is_place = re.search(r"\b(?:at|from|to|on|see|visit)\W*$", before)
    return not is_place and bool(re.search(_NAME_SHAPE, address) or re.match(rf"\W*{_KIND_OF_NAME}", after))


def _is_used(address: str, text: str) -> bool:
    return re.search(rf"{_USES}(?: [^\s,;]+){{0,3}}? \W?(?:\w+://)?(?:www\.)?{re.escape(address)}", text) is not None


def _addresses(text: str) -> list[str]:
    found = (next(filter(None, match.groups())) for match in re.finditer(_ADDRESS, fold(text)))
    return [address.rstrip(".,;:!?/*_").removeprefix("www.").removesuffix(".git") for address in found]
