"""What secrets are called, and what stands in the place of one."""

import re

MASK = "[secret]"

Span = tuple[int, int]

# What secrets are called. Each name is its own cue, and may be part of an identifier.
PASSWORDS = (
    "password|passwd|passphrase|passcode|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło|пароль"
    "|pwd|pass|pw|psk|密码|密碼|口令|パスワード|비밀번호"
)
PINS = "pin code|pin|cvv|cvc|暗証番号"
TOKENS = "secret|token|credentials|bearer|sessionid|sessid|jeton|ключ|токен|密钥|秘钥|令牌|トークン"
KEYS = "key|auth|session|signature|sig|salt|pepper|seed"  # these name many things that are no secret

# Where the secret is, and not what: a variable of the shell, a placeholder, a path.
_REFERENCE = (
    r"\$[{(]|\$(?:[A-Z_]+\d?|[a-z_]+|env:\w+)$|\{\{|[<{](?:[A-Z]?[a-z_ .-]*|[A-Z_ -]*)$|<[\w .:/|-]+>"
    r"|\{[\w.]+[}\[(]|%\w+%$|%\(\w+\)s|~/|\.{0,2}/(?:[a-z]+|Users)(?:/|$)|[*x.•]+$|\w+://|arn:"
    r"|(?i:your|insert|replace|change|dummy|fake|example)[_ -]\D*$|.{0,24}(?:(?i:x{6})|\*{3}|\.{3}$|…|[_-](?i:here)$)"
)
# People choose passwords that are spelt like names in code. A name also says what it holds, or where that comes from.
_NAME_IN_CODE = (
    r"[A-Z]+(?:_[A-Z\d]+)+$|[&*!][A-Za-z_]+$|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:!?$|[\[(])|[A-Za-z_]+[\[(]"
)
_SOURCE = (
    r"(?i)pass|pw|secret|token|key|cred|auth|env|conf|cfg|setting|option|param|arg[sv]|value|input|vault"
    r"|(?<![a-z])(?:self|this|req|request|form|body|data|opts|props|user|db|var|get|str|string|ref|sub)(?![a-z])"
)
# What people say about a password, as against what it is, and what tutorials put in its place.
_DESCRIPTIONS = frozenset(
    """kept optional wrong incorrect invalid valid correct missing empty weak strong long short too not never always
    the and set reset being still also only now sent read shown hidden visible null none nil str string text true false
    blank unset different same secure insecure safe something what that this very just fine okay good bad old new there
    here for with from over under about like all quite way one somewhere nowhere getting written undefined await yes
    gone lost stolen unknown mandatory right plaintext case-sensitive bcrypt scrypt argon2id falsch richtig abgelaufen
    faux obligatoire password passwd pass pwd secret postgres test dev example changeme placeholder redacted""".split()
)


def is_stand_in(value: str) -> bool:
    """Whether it stands where a secret would, and is none."""
    if not value or MASK[:-1] in value or value.lower() in _DESCRIPTIONS or re.match(_REFERENCE, value):
        return True
    return bool((name := re.match(_NAME_IN_CODE, value)) and re.search(_SOURCE, name[0]))
