"""Secrets of no known shape: a value that is given to a secret's name, and a word that looks like nothing else."""

import re
from collections.abc import Iterator

from memoir.text.secret_names import KEYS, MASK, PASSWORDS, PINS, TOKENS, Span, is_stand_in
from memoir.text.secret_places import is_in_a_passwords_place, password_cells

_LOOKED_AT = 100  # characters of a value; a longer one is masked to its end
_NEAR = 100  # characters between a name and a word that it may be about

# A name

_NAME = rf"(?i)(?P<password>{PASSWORDS})|(?<![a-z])(?P<pin>{PINS})|(?!secret\])(?P<token>{TOKENS})|(?P<key>{KEYS})"
_REST_OF_NAME = (
    r"(?P<plural>[sS](?![a-z]))?(?:[_.-][A-Za-z0-9]{1,20}|[A-Z][a-z]{1,20}|\d{1,3}){0,4}"  # as in DB_PASSWORD_PROD
)
# With one of these after it, the name is that of something about a secret.
_ABOUT = (
    r"(?:[_.-]|(?=[A-Z][a-z]))(?i:file|path|dir|ur[il]|endpoint|name|ids?\b|type|len|size|hash|field|input|form|label"
    r"|reset|policy|count|limit|ttl|expir|time|header|prefix|ref\b|env|var|manager|error|min|max|enabled|required|rule"
    r"|regex|pattern|stdin|method|mode|provider|arn|alias|algo)|\.(?!value|\d|prod|dev|stag|test)"
)
_GUARDING = r"(?:api|access|secret|private|licen[sc]e|jwt|signing|encryption|master|hmac|auth|client|app|shared).?$"
_NO_SECRET = (
    r"(?:(?:public|pub|publishable|host|idempotency).?key|(?:forgot|show|hide)[_-]?password"
    r"|(?:by|com|sur|render.?|first |second )pass)$"
)

# What stands between a name and its value

_VERBS = "is now|is actually|is still|is|was|ist|lautet|est|es|to"
_GIVEN = (
    # Code: an assignment, perhaps with a type; a second argument; a fallback; a setter; a field named `value`; a tag.
    r"""(?:\\?["'*`\])]{0,3}(?:: ?&?[\w'<>\[\] ]{3,16}?(?= =)|\[\]| string(?= =))?[ \t]{0,24}"""
    r"""(?P<sign>=>|:=|\?=|:-|={1,3}|[:：]|\|\||\?\?)\*{0,2}(?: [|>]-?\n)?\s{0,16}"""
    r"""|(?P<pair>["']?,?\s{1,24}["']?(?i:value)["']? ?[:=] ?|" \{[^{}]{0,200}?\bdefault {1,12}= (?=")"""
    r"""|</key>\s{0,24}<string>|["']?>(?=[^<\n]{3,200}</))"""
    r"""|(?P<argument>["'], ?|\()(?=["'])"""
    # Prose.
    r"| ?(?P<cjk>改成了?|改为|就是|是|为|は|는|은)[\s:：「“]{0,3}"
    rf"|(?i:(?: (?:for|to|of|on|at)(?: [\w.'-]{{1,40}}){{1,4}}?)?(?: (?P<verb>{_VERBS})|'s):? )|(?P<bare>[ \t]{{1,8}}))"
    # What only wraps a literal: b"…", []byte("…"), ConvertTo-SecureString "…".
    r"""(?:(?:[bur@]|(?:new )?[\w\[\].:-]{0,24}(?i:byte|str|secret|from)\w{0,8}[( ])(?=["']|\[secret))?"""
    rf"""(?!''|"")(?P<value>\\?"[^"\n]{{3,200}}"|'[^'\n]{{3,200}}'|`[^`\n]{{3,200}}`|(?:(?!</)[!-~À-ɏ]){{3,{_LOOKED_AT}}})"""
)

# A value

# A call, an index or a generic type, whose name can be read; or a variable of PHP or PowerShell.
# The group is atomic and not possessive: Python 3.11.2, which Debian 12 has, matches a possessive group wrongly.
_CODE = (
    r"(?:\w+(?:\.|::|->))*(?>(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|_|(?<=\.)\w++)+)\d{0,3}[\[(<](?!\d+\w)[^!@#^]*$"
    r"|\$[a-z]+(?:[A-Z][a-z]+|->\w+)+$"
)
# A call that opens with a keyword argument is code whatever its arguments hold, even where an env file could stand.
_CALL_WITH_KEYWORDS = r"[A-Za-z_][\w.]+\([a-z_]{2,}=[^=]"
# The name of a type: one that says so, or any in a signature or before a default or an alternative.
_TYPE = r"(?:Secret|Secure|Strict|Any|Byte)?(?:Str|String|Bytes|Buffer)|Any|bytes|bytearray|bool(?:ean)?|object|number"
_IN_A_SIGNATURE = r"\b(?:(?:def|fn|func?|function) \w+|function|constructor)\((?:[^()]|\([^()]*\))*$"
# Words of the trade that have a digit in them. A password may be described by a method, and be named after a product.
_METHODS = (
    r"(?i)(?:sha|md|aes|rsa|[hre]s|pbkdf|argon|base|utf|o?auth|ed|x|tls|ssl|u?int|pkcs|wpa|fido|scram|blake|chacha|poly"
    r"|secp|ldap|saml)[ _/-]?v?\d+|(?<![a-z])(?:2fa|1password)"
)
_JARGON = (
    rf"{_METHODS}|(?:ipv|https?|float|win(?:dows)?|python|node|java|ubuntu|postgres(?:ql)?|mysql|sqlite|log|rfc|iso|cve"
    r"|ts|error|ora|office|route|amd|arm|html|web|ec|vue|psycopg|boto|urllib|pop)[ _/-]?v?\d+"
    r"|(?<![a-z])(?:[svp]\d+|e2e|i18n|l10n|a11y|k8s|b2[bc]|p2p|neo4j)|(?-i:V\d+)"
)
_LONG_JARGON = r"[Uu]tf8|[Bb]ase64|[Ss]ha256|[Ii]nt(?:32|64)|[Aa]uth2"  # too long to turn up by chance
_HASH_OR_ID = (
    r"(?:(?i:(?<![a-z])(?:commit|sha\d*|hash\w*|digest|checksum|integrity|fingerprint|etag|nonce|cursor|rev|ids?|uuid"
    r"|guid|trace\w*|ref|request|session(?= )|build|run|pub(?:lic)?.?key|ssh-\w+|nistp\d+|base64|cert\w*|ca.data"
    r"|authority.data))|[a-z](?:I[Dd]|Hash|Sha))(?: is| was)?\W{0,6}$|\$\d\w?\$[^ ]*$"
)
_A_DESCRIPTION = (
    r"(?:per|non|one|single|multi|self)-[a-z]+[.,;]?(?!\S)"
    r"|\d{1,3}(?:\+|-\d{1,3})? (?:char|digit|letter|b[iy]t|word|day)"
)
# What leads up to a key in an address: a parameter that names no hash, id or version, or the root of an API.
_KEY_IN_ADDRESS = (
    r"(?i)://\S*(?:[?&](?![\w-]*(?:[_-]id|hash|sum|sha\d*|md5|version|rev|ref|commit)=)[\w-]{3,}="
    r"|/(?:v\d+|api|rpc|keys?|tokens?|auth)/)$"
)
_LOGGING_IN = r"log ?[io]n|sign ?in|cred|auth|connect|wi-?fi|ssid|unlock|user|admin|root|account|账号"
_NAMES_A_USER = r"(?i)(?:user(?:name)?|host|database|ssid|name)\W{1,4}$"
_FLAG_OF_A_CLIENT = r"(?: -[uUhHD] ?| --(?:user|host)|login |zip |7z )(?:(?!&&|; | \| )[^\n])* -[pPaw] ?['\"]?$"


def named_values(text: str) -> Iterator[Span]:
    """What is given to a secret's name, in code or in prose."""
    rest_of_name, given, masked_to = re.compile(_REST_OF_NAME), re.compile(_GIVEN), 0
    for name in re.finditer(_NAME, text):
        rest = rest_of_name.match(text, name.end())
        match = rest and name.start() >= masked_to and given.match(text, rest.end())
        if not (rest and match) or (rest[0] and re.search(_ABOUT, rest[0])):
            continue
        if _is_list_of_secrets(name, match) if rest["plural"] else _is_secret(name, rest[0], match):
            start, masked_to = match.span("value")
            if masked_to - start == _LOOKED_AT and (more := re.compile("[!-~]*").match(text, masked_to)):
                masked_to = more.end()
            yield start, start + len(_trimmed(text[start:masked_to]))


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    return value.rstrip(".,;") if value[0] in "\"'`\\" else value.rstrip(".,;\"'`")


def _is_list_of_secrets(name: re.Match[str], given: re.Match[str]) -> bool:
    """A plural is more often given a count or names, so its first item must look like a secret too."""
    first = re.split(r"[,;]", given["value"])[0].strip("[]\"'`\\")
    is_mixed = len(first) >= 8 and _changes(first) >= 3 and any(map(str.isdigit, first)) and "(" not in first
    return bool(given["sign"]) and is_mixed and not is_stand_in(first) and _is_secret(name, "", given)


def _is_secret(name: re.Match[str], suffix: str, given: re.Match[str]) -> bool:
    """Whether what follows a word like "password" is a value, rather than talk about one."""
    written = given["value"].rstrip(".,;:)")
    value, word, is_quoted = written.strip("\"'`\\"), name[0].lower(), written.startswith(("'", '"', "\\"))
    before = name.string[max(0, name.start() - 24) : name.start()].lower()
    jargon = _METHODS if name["password"] and not given["bare"] and given["verb"] != "to" else _JARGON
    is_jargon = not re.sub(r"[\W_]|bits?|hashed", "", re.sub(jargon, "", value))
    is_in_env = name[0].isupper() and given[0].startswith("=" + written)
    is_code = not is_quoted and _is_code(value, given, is_in_env)
    is_next_setting = "\n" in given[0] and re.match(r"[A-Z][A-Z_\d]*=(?!=|$)", value)  # this one was left empty
    if is_jargon or is_code or is_next_setting or is_stand_in(value) or re.search(_NO_SECRET, before + word):
        return False
    if name["pin"]:
        return value.isdigit() and (word in ("cvv", "cvc") or (len(value) >= 4 and not given["bare"]))
    is_assigned = given["sign"] == "=" or given["pair"] or is_quoted or before.endswith("_")
    is_setting = bool(name[0].isupper() and is_assigned)  # as in an environment
    if given["argument"] and not (is_setting or before.endswith(("set", "with", "."))):
        return False  # one word in a list of words
    is_verb = word == "pass" and not (is_quoted or re.search(r"[\w.-]$", before))
    if not name["password"] or is_verb:
        # "The key is" comes before all sorts of things, and "API key" or "token" before few.
        is_guarding = word == "secret" or bool(re.search(_GUARDING, before))
        if name["key"] and not is_guarding:
            return _looks_random(value, 8 if is_setting else 20)
        is_short_one = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z].*[A-Za-z])\w[\w-]{3,}", value) is not None
        if re.search(r"--[\w-]*$", before) and not suffix:  # a flag, which is as plain a name as a setting
            if re.fullmatch(r"-.*|(?:[a-z]{1,15}(?:[_-]|$))+|[A-Z_]+", value):
                return word == "token" and _is_an_argument(value, given, before)
            return len(value) >= 8 or is_short_one or (word == "token" and len(value) >= (6 if value.isdigit() else 4))
        is_no_name = is_quoted or not re.fullmatch(r"[A-Za-z_.]+", value)
        is_in_code = given["sign"] or given["pair"] or given["argument"]
        if not given["bare"] and (is_setting or (is_guarding and is_no_name and is_in_code)):
            return (len(value) >= 8 or is_short_one) and (" " not in value or word == "secret")
        return _looks_random(value, 20 if given["bare"] and not (name[0].isupper() and before.endswith("_")) else 8)
    is_label = suffix and not is_setting and value.replace(" ", "").isalpha()  # passwordHint: "Your pet"
    return not is_label and (is_in_env or _is_password(value, given, before))


def _is_code(value: str, given: re.Match[str], is_in_env: bool) -> bool:
    """Whether an unquoted value is an expression, or the type in an annotation."""
    if re.match(_CALL_WITH_KEYWORDS, value) or (not is_in_env and re.match(_CODE, value)):
        return True
    if given["sign"] != ":":
        return False
    if annotated := re.match(r"[A-Za-z_.]+=(?=.)", value):  # the default stands close up to the type
        return bool(re.match(_CALL_WITH_KEYWORDS, value[annotated.end() :]) or value.endswith("=None"))
    start = given.start("value")
    name = re.match(r"(?:[a-z_]+\.)*([A-Za-z_]+)(?:$|\)|,|\|)", value)
    if not name:
        return False
    is_declared = re.match(r" (?:= |\| (?:None|null|undefined)\b)", given.string[given.end() : given.end() + 16])
    before = given.string[max(0, start - 2 * _NEAR) : start]
    return bool(re.fullmatch(_TYPE, name[1]) or is_declared or re.search(_IN_A_SIGNATURE, before))


def _is_an_argument(word: str, given: re.Match[str], before: str) -> bool:
    """Whether plain words after a flag are its value, and not a placeholder or the rest of a sentence about it."""
    if not (word.islower() and word[0].isalpha() and len(word) >= 4) or re.search(r"(?:token|name|value)$", word):
        return False
    is_last = given["value"] == word and re.match(r"$|\n| -| [\\|&]", given.string[given.end() : given.end() + 2])
    is_talk = given["verb"] or re.search(r"\b(?:the|an?|with|without|use|pass|add|needs?|no) --[\w-]*$|^--$", before)
    return bool(given["sign"] or (is_last and not is_talk and not re.search(r"(?:ed|ing|ly|flag|option)$", word)))


def _is_password(value: str, given: re.Match[str], before: str) -> bool:
    has_digit, is_quoted = any(map(str.isdigit, value)), given["value"][0] in "\"'`\\"
    if given["bare"] or given["verb"] == "to":
        is_flag = before.endswith("--") and not value.startswith("-")
        return (has_digit or (given["value"][0] in "\"'" and " " not in value) or is_flag) and len(value) >= 6
    if is_quoted and re.search(PASSWORDS, value.lower()) and " " in value:
        return False  # a label or a message
    if given["sign"] != "=" and re.match(_A_DESCRIPTION, given.string[given.start("value") : given.end() + 16]):
        return False
    if has_digit or is_quoted or given["pair"]:
        return True
    if re.fullmatch(r"(?i)[a-z_.]*(?:pass(?:word)?|pwd?)[a-z_]*", value):
        return False  # a variable
    following = given.string[given.end() : given.end() + 5]
    ends_there = given["value"] != value or not following.startswith(" ") or following in (" and ", " but ")
    is_mine = re.search(r"\b(?:my|our) (?:[\w-]+ )?$", before)
    if given["sign"] == "=" or not re.fullmatch(r"[^\W\d_]+(?:-[a-z]+)?[?!]?", value):
        return True
    # "The password is …" mostly goes on to describe it.
    endings = "ed|ing|ble|ly" if is_mine or not given["verb"] else "ed|ing|ble|ly|ary|less|ous|ive|ful|fic|nal|ent"
    return bool(ends_there or is_mine) and not re.search(rf"(?:{endings}|\?)$", value)


def _looks_random(value: str, shortest: int) -> bool:
    """Whether the value changes between digits, small letters and capitals more often than a word or name does."""
    if len(value) < shortest:
        return False
    if run := re.match(r"[A-Za-z0-9]{24,}", value):
        return not re.fullmatch(r"[a-z]{0,12}(?:[A-Z][a-z]{2,14})+", run[0])
    if re.fullmatch(r"[^A-Z\d]+|_?(?:[A-Z]{1,4}[a-z]{2,})+|[\d_.]+\W*", value):
        return False
    has_number = shortest < 20 and re.search(r"\d{3}", value) and not value.isdigit()
    return _changes(value) >= max(3, min(5, len(value) // 6)) or bool(has_number)


def _changes(value: str) -> int:
    return len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])", value))


def odd_words(text: str) -> Iterator[Span]:
    """Long random strings that are no hash or id, and words like "Tiger$Lily08" where a password is spoken of."""
    for match in re.finditer(r"(?a)(?<!\\)[\w+/-]{20,}=?=?", text):
        start = match.start()
        if "/" in match[0] and (match[0][0] == "/" or text[start - 1 : start] == "."):  # a path, or that of an address
            start += match[0].rstrip("/").rfind("/") + 1
            before = _line_before(text, start)
            if not ("hook" in before.lower() or re.search(_KEY_IN_ADDRESS, before)):
                continue
        if _is_generated(text, start, match.end()):
            yield start, match.end()
    yield from (span for span in password_cells(text) if _could_be_chosen(text[slice(*span)]))
    for match in re.finditer(r"(?a)[\w!#$%&*+.?@^~-]{8,}", text):
        word = match[0].rstrip(".?*").lstrip("*")
        start = match.start() + match[0].index(word)
        end = start + len(word)
        if len(word) <= 64 and (
            _is_a_password_there(text, start, end) or (_is_unreadable(word) and _is_given_to_log_in(text, start, end))
        ):
            yield start, end


def _is_generated(text: str, start: int, end: int) -> bool:
    word = text[start : min(end, start + 200)]
    # Pieces that can be read make it a name, and those that cannot must be many.
    readable = sum(map(len, re.findall(r"[A-Z]?(?=[a-z]{0,3}[aeiou])[a-z]{4,}|[A-Z]{4,}(?=_)", word)))
    if (
        len(word) < 20
        or word.isalpha()
        or _changes(re.sub(_LONG_JARGON, "", word)) < len(word) / 5
        or readable > len(word) * 0.55
    ):
        return False
    before = _line_before(text, start)
    if re.search(_HASH_OR_ID, before[-32:]) or re.match(r"sha\d+-|[\da-f]{8}-[\da-f]{4}-", word):
        return False
    if "://" in before and re.search(_KEY_IN_ADDRESS, before):
        return True
    # A name vouches only for what it introduces: "the password reset broke in 3f78…" has a commit.
    named = rf"(?:{PASSWORDS}|{TOKENS}|api.?key)(?![a-z\]])(?:.*[:=：(,]|\W*(?:\w+\W+)?)\W*$"
    if re.search(named, (before or _line_before(text, start - 1)).lower()):
        return True
    # With no name beside it, it could be a hash unless it has both cases, an id if a word leads it, or part of a file.
    has_both_cases = min(sum(map(str.isupper, word)), sum(map(str.islower, word))) >= len(word) / 7
    is_id = re.match(r"[a-z]{2,10}_[A-Za-z0-9]{1,30}$", word) and not re.match(rf"{TOKENS}|key|api|pat|live|sk", word)
    is_data = end - start > 200 or re.match(r"\.[a-z]{2,4}\b", text[end : end + 6]) or _is_in_a_block(text, start, end)
    return has_both_cases and not (is_id or is_data)


def _is_in_a_block(text: str, start: int, end: int) -> bool:
    """Whether it is one of several lines of base64, as in a certificate."""
    before, after = text[max(0, start - 62) : start], text[end : end + 62]
    return bool(re.search(r"(?:-----|[\w+/]{60})\n$", before) or re.match(r"\n[\w+/]{60}", after))


def _without_jargon(word: str) -> str:
    """Jargon begins a word or a part of one: the "x488" of "Kvrpix488" is none."""
    return re.sub(rf"(?i)(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:{_JARGON.removeprefix('(?i)')})", "", word)


def _could_be_chosen(word: str) -> bool:
    """Whether it has letters and digits, in whatever case, and is no hash, version, file, or name with a counter."""
    if not re.fullmatch(r"(?=.*\d)[A-Za-z\d][A-Za-z\d!#$%&*@^]{7,63}", word) or re.fullmatch(r"[\da-f]+", word):
        return False
    plain = _without_jargon(word)
    is_mixed = re.search(r"\d[^\d]|\d\d", plain) and sum(map(str.isalpha, plain)) >= 3
    return bool(is_mixed) and not is_stand_in(word)


def _is_a_password_there(text: str, start: int, end: int) -> bool:
    """A word that could as well be a host or an id needs a closer sign than one that is spelt like a password."""
    is_likely, is_possible = _is_chosen(text[start:end]), _could_be_chosen(text[start:end])
    if not (is_likely or is_possible):
        return False
    before, after = _line_before(text, start), text[end : end + _NEAR // 2].partition("\n")[0]
    if after.startswith(("(", "=", "/", "[")) or MASK in before[-12:] or re.search(_HASH_OR_ID, before[-32:]):
        return False
    return (is_likely and _is_where_a_password_goes(text, start, end, before, after)) or (
        is_possible and is_in_a_passwords_place(before, after)
    )


def _is_chosen(word: str) -> bool:
    """Whether it is spelt as people spell passwords, and not as they spell names, versions, files or addresses."""
    if len(word) < 8 or is_stand_in(word) or re.search(r"\.[a-z]{1,8}(?:#L.*)?$|@[\^~v]?\d+\.|^[@#.-]", word):
        return False
    plain = _without_jargon(word)
    if not (re.search(r"\d", plain) and re.search(r"[A-Za-z].*[A-Za-z].*[A-Za-z]", plain)):
        return False
    if re.search(r"[!#$%&*@^]", plain):
        return not re.fullmatch(r"(?:[\w.-]|%[\dA-F]{2})+|[a-z/-]+#\d+", word)
    is_mixed = not (plain.islower() or plain.isupper())
    return is_mixed and bool(re.search(r"^[A-Z].*[a-z][._-]?\d\d+$|[A-Za-z]\d+[A-Za-z]", plain))


def _is_where_a_password_goes(text: str, start: int, end: int, before: str, after: str) -> bool:
    # In a table the name heads the column, and a value may stand on a line of its own.
    is_apart = before.lstrip().startswith("|") or not before.strip("`\"' \t")
    around = (text[max(0, start - 4 * _NEAR) : start] if is_apart else before) + " " + after
    if re.search(rf"(?<!1)(?:{PASSWORDS}|cred)(?![a-z]{{2}})|secret(?![a-z\]])|credential", around.lower()):
        return not re.search(rf"{_NAMES_A_USER}|(?:login|db)\W{{1,4}}$", before) or "|" in before
    is_set_off = before.endswith(("'", '"', ":", "/ ", "/")) or re.search(r"[!#$%&*@^]", text[start:end])
    return bool((is_set_off and re.search(_LOGGING_IN, before.lower())) or re.search(_FLAG_OF_A_CLIENT, before))


def _is_unreadable(word: str) -> bool:
    """Whether it is a jumble of letters and digits, as a short token is. A letter or so and a dot may lead it."""
    lead, _, rest = word.rpartition(".")
    if len(lead) > 3 or len(rest) < 8 or rest.isalpha() or not rest.isalnum() or _changes(rest) < 3:
        return False
    plain = re.sub(_JARGON, "", word)
    return _changes(plain) >= 3 and not re.search(r"(?=[a-z]{0,3}[aeiou])[a-z]{5}|[A-Z][a-z]{3}.*[A-Z][a-z]{3}", plain)


def _is_given_to_log_in(text: str, start: int, end: int) -> bool:
    """Whether it is an argument of something that signs in, or has a password's name on a line beside it."""
    word, before, after = text[start:end], _line_before(text, start), text[end : end + _NEAR // 2]
    if not before.endswith((" ", ",", "=", '"', "'")) or after.startswith(("(", "=", "/", "[")):
        return False
    if before.lower().rstrip("\"'").endswith(("login ", "auth ", "bearer ")):
        return not re.fullmatch(r"[\da-f]{7,12}|[\da-f]{40}", word)  # a commit
    is_of_one_case = word.islower() or word.isupper()  # as short hashes and ids are
    if is_of_one_case or re.search(_HASH_OR_ID, before[-32:]) or re.search(_NAMES_A_USER, before):
        return False
    line, nearby = before + " " + after.partition("\n")[0], text[max(0, start - _NEAR) : start] + " " + after
    signs_in = re.search(rf"(?i)(?<![a-z])(?:{_LOGGING_IN}|sudo -S|keygen|secret(?!\]))(?![a-z/])", line)
    return bool(signs_in or re.search(rf"(?i)(?:{PASSWORDS})(?<!pass)(?![a-z])", nearby))


def _line_before(text: str, position: int) -> str:
    return text[max(0, position - _NEAR) : max(0, position)].rpartition("\n")[2]
