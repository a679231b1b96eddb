"""Secret masking. Keys are put together from pieces and random characters, so that no scanner takes them for real."""

import random
import string
import subprocess
import sys

import pytest
from helpers import assistant, contents, git, texts, user
from hypothesis import given
from hypothesis import strategies as st

from memoir.errors import InvalidInput
from memoir.store.layout import Layout
from memoir.store.masked import without_repeats
from memoir.text.message import Message, clean
from memoir.text.secrets import MASK, holds_secret, mask

ALNUM, HEX, UPPER = string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_uppercase + "234567"
URLSAFE, BASE64 = ALNUM + "-_", ALNUM + "+/"
# A prefix, written apart, and the runs that follow it.
KEYS = {
    "openai": ("s k -", (ALNUM, 48)),
    "openai project": ("s k -proj-", (URLSAFE, 120)),
    "anthropic": ("s k -ant-api03-", (URLSAFE, 95)),
    "openrouter": ("s k -or-v1-", (HEX, 64)),
    "deepseek": ("s k -", (HEX, 32)),
    "stripe": ("s k _live_", (ALNUM, 24)),
    "stripe webhook": ("wh sec_", (ALNUM, 32)),
    "github": ("gh p_", (ALNUM, 36)),
    "github fine-grained": ("github _pat_", (ALNUM, 22), "_", (ALNUM, 59)),
    "gitlab": ("gl pat-", (URLSAFE, 20)),
    "slack": ("xo xb-", (string.digits, 12), "-", (ALNUM, 24)),
    "slack app": ("xa pp-1-", (UPPER, 11), "-", (HEX, 64)),
    "aws": ("AK IA", (UPPER, 16)),
    "google": ("AI za", (URLSAFE, 35)),
    "google oauth": ("GOC SPX-", (URLSAFE, 28)),
    "hugging face": ("h f_", (string.ascii_letters, 34)),
    "npm": ("np m_", (ALNUM, 36)),
    "pypi": ("py pi-", (URLSAFE, 150)),
    "groq": ("gs k_", (ALNUM, 52)),
    "perplexity": ("pp lx-", (ALNUM, 48)),
    "digitalocean": ("do p_v1_", (HEX, 64)),
    "docker": ("dckr _pat_", (URLSAFE, 27)),
    "linear": ("lin _api_", (ALNUM, 40)),
    "notion": ("nt n_", (ALNUM, 46)),
    "vault": ("hv s.", (URLSAFE, 90)),
    "tailscale": ("ts key-auth-", (ALNUM, 12), "-", (ALNUM, 32)),
    "aliyun": ("LT AI", (ALNUM, 20)),
    "age": ("AGE-SECRET -KEY-1", (UPPER, 58)),
    "sendgrid": ("S G.", (URLSAFE, 22), ".", (URLSAFE, 43)),
    "telegram": ("", (string.digits, 10), ":AA", (URLSAFE, 33)),
    "jwt": ("ey J", (URLSAFE, 33), ".ey", "J", (URLSAFE, 80), ".", (URLSAFE, 43)),
}
AROUND = ("{}", "use {} for now", '"{}"', "({})", "KEY={}\nnext", "密钥{}不要外传", "`{}`,", "?k={}&x=1", "a\\n{}")
TOKENS = """export DEMO_TOKEN={}|DEMO_TOKEN="{}"|AWS_SECRET_ACCESS_KEY={}|SECRET_KEY_BASE={}|{{"apiKey": "{}"}}
|client_secret: {}|my API key is {}|the token for staging is {}|here's my token: {}|the key is {}|token:\n{}
|use this key: {}|--token {}|--api-key={}|Authorization: Bearer {}|Authorization: Basic {}|Authorization: token {}
|X-Api-Key: {}|AccountKey={};x=1|https://example.invalid/?access_token={}&page=2|https://example.invalid/?key={}
|//registry/:_authToken={}|**API key:** {}|我的 token 是 {}|密钥：{}|API key 是{}|トークンは {} です
|mon jeton est {}|Cookie: sessionid={}|https://{}@example.invalid/repo"""
PASSWORDS = """my wifi password is {}|My password is {}.|the password is "{}" for now|password: {}|Password = {}
|DB_PASS={}|PGPASSWORD={} psql|the password for the staging db is {}|I changed my password to {} today
|my password's {}|pw: {}|postgres://app:{}@db.invalid/app|redis://:{}@db.invalid|curl -u admin:{} example.invalid
|mysql -u root -p{} shop|--password {}|sshpass -p {} ssh box|{{"password": "{}"}}|<password>{}</password>
|Server=db;Pwd={};|CREATE USER a IDENTIFIED BY '{}'|log in with password {}|**Password:** {}|Password:\n{}
|密码是{}，别告诉别人|数据库密码：{}|wifi 密码 {}|密码改成了 {}|パスワードは{}です|mein Passwort lautet {}
|mon mot de passe est {}|mot de passe : {}|the password is actually {}|password is: {}"""
ORDINARY = """Uses a password manager|My password is stored in 1Password.|The password is wrong.
|My password is too short.|The password is incorrect, try again|the password is compromised.
|My password manager is Bitwarden.|Passwords are hashed with argon2id.
|The password is bcrypt-hashed before it is stored.|Reset the password to continue.|password: required|password: str
|password = request.form["password"]|password = os.environ["DB_PASSWORD"]|password=password|password: ${DB_PASSWORD}
|password = self.password|PASSWORD=<your password>|password: ********|Send the password to Maria.
|The password is 12 characters long.|Forgot password: click the link|The token is expired.|max_tokens=4096
|The token limit is 128000.|token = get_token()|The token is base64-encoded.|The access token is short-lived.
|token: AuthenticationTokenProvider|The secret is patience.|The API key is in OPENAI_API_KEY.
|api_key=settings.openai_api_key|My API key is in ~/.config/keys|The key is consistency.|primary_key=True
|sort_key=created_at_descending_order|The cache key is user_profile_v2|The primary key is customer_id_2024.
|The private key is at /etc/ssl/private/site.pem|The signing key is ed25519.|token = tokenizer.encode_plus_special
|The tokenizer is cl100k_base.|Pin the version to 3.11|pin numpy to 2024|The spin is 1500 rpm|pwd is /home/ada/src
|pwd: /srv|I use scikit-learn and sk-learn-compatible-estimators|pk_customer_orders_2024 is the index
|risk-assessment-framework-v2-final|commit 3f786850e387550fdab836ed7e6dc881de23001b
|id 123e4567-e89b-12d3-a456-426614174000|https://example.invalid:8080/a@b|ssh://git@example.invalid/repo
|postgres://app:${PASSWORD}@db/app|Bearer tokens go in the header.|All tests pass: 48|bypass=true2
|first pass: tokenize|mysql -P3306 -uroot -p shop|docker run -u 1000:1000 app|-----BEGIN PUBLIC KEY-----
|我用密码管理器|密码是用 bcrypt 加密的|密码是 bcrypt 加密的|密码是 8 位以上|令牌是 JWT 格式|密钥是 RSA 2048 的
|パスワードは必須です|Das Passwort ist falsch.|Le mot de passe est incorrect."""


# As programmers paste them, one a line. "\n" stands for a line break.
PASTED = r"""DB_PASSWORD_PROD={}
DBPASS={}
DB_PASSWORD_ADMIN={}
localhost password: {}
shop.example.com password is {}
smtpPass: '{}',
passwordProd = "{}"
mysql://app:{}/x@db.invalid/app
app:{}@tcp(db.invalid:3306)/app
Cookie: theme=dark; session={}
- name: DB_PASSWORD\n  value: {}
{{"name": "API_TOKEN", "value": "{}"}}
<add key="SmtpPassword" value="{}" />
<key>password</key>\n<string>{}</string>
os.environ["DB_PASSWORD"] = "{}"
os.getenv("DB_PASSWORD", "{}")
const secret = process.env.JWT_SECRET || '{}';
define('DB_PASSWORD', '{}');
const API_KEY: &str = "{}";
password: str = "{}"
var jwtKey = []byte("{}")
source.setPassword("{}");
ENV DB_PASSWORD {}
requirepass {}
machine git.invalid login ann password {}
ALTER ROLE app WITH PASSWORD '{}';
POSTGRES_PASSWORD: ${{POSTGRES_PASSWORD:-{}}}
password: |\n  {}
db.invalid:5432:app:etl:{}
sqlplus ann/{}@db.invalid
redis-cli -h cache.invalid -a {} ping
docker login -u ann -p {} registry.invalid
smbclient //nas.invalid/x -U ann%{}
{{\"password\": \"{}\"}}
variable "db_password" {{\n  type = string\n  default = "{}"\n}}"""
# Here only the word's own looks can tell.
UNNAMED = r"""requests.get(url, auth=("ann", "{}"))
DriverManager.getConnection(url, "ann", "{}");
the test login is ann / {} on staging
await page.fill('#password', '{}');
| User | Password |\n|---|---|\n| admin | {} |
echo '{}' | docker login --password-stdin
use {} as the password
Das Passwort für die Testdatenbank lautet {} und gilt bis Mai.
ldapsearch -H ldap://dir.invalid -D cn=ann -w {} -b dc=x"""
HARMLESS = r"""The password is SHA-256 hashed
postgres://postgres:postgres@localhost:5432/app
DATABASE_URL=postgres:postgres@localhost:5432
POSTGRES_PASSWORD=postgres
postgresql://USER:PASSWORD@HOST:5432/NAME
DB_PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=12 and TOKEN_TTL=86400000
password_hash = hash_password(plain)
fields = ["username", "password", "email"]
password: userPassword,
password: z.string().min(8),
fn verify(password: &str, secret: &SecretKey)
secretKeyRef:\n  name: billing-db\n  key: password
secretName: billing-tls-2024
token: ${{ secrets.GITHUB_TOKEN }}
STRIPE_SECRET_KEY=your-secret-key-here
{"password": "Enter your password"}
Passwords go through PBKDF2-HMAC-SHA256, see OAuth2Client and base64Encode.
The password reset broke in 3f786850e387550fdab836ed7e6dc881de23001b on Windows10.
"integrity": "sha512-9fK2mQx7LpR4vT8wZ1cB5nH3jD6sG0aYeU7iO2kXqW4tN8rM1bV5zC3lJ6hF9dS0gA=="
The call toolu_01Qx7LpR4vT8wZ1cB5nH3jD6 came from request id 9fK2mQx7LpR4vT8wZ1cB5nH3
https://docs.example.invalid/d/1Qx7LpR4vT8wZ1cB5nH3jD6sG0aYeU7iO2kX/edit
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIQx7LpR4vT8wZ1cB5nH3jD6sG0aYeU7iO2kX ann@box
convertUtf8ToBase64UrlSafe2 and dist/assets/index-B3xK9aQz.js
uses: actions/checkout@v4 and npm:left-pad@1.3.0 for user auth
git push -u origin fix:main && mkdir -p Reports2024
See owner/repo#1234 for the login bug
DB_PASSWORD=test make verify
The login is in 1Password under Shop2024.
PWD=/home/ann/src"""


def lines(text):
    return [line.replace("\\n", "\n") for line in text.split("\n")]


def cases(text):
    return [case.strip() for case in text.split("|")]


def made_up(rng, *parts):
    return "".join(p.replace(" ", "") if isinstance(p, str) else "".join(rng.choices(p[0], k=p[1])) for p in parts)


def leaks(secret, text):
    return any(secret[at : at + 6] in text for at in range(len(secret) - 5))


@pytest.mark.parametrize("kind", KEYS)
def test_a_known_key_is_masked_wherever_it_stands(kind):
    rng = random.Random(kind)
    for around in AROUND * 10:
        assert mask(around.format(made_up(rng, *KEYS[kind]))) == around.format(MASK)


@pytest.mark.parametrize("sentence", cases(TOKENS))
def test_a_token_of_no_known_shape_is_masked_by_what_it_is_called(sentence):
    rng = random.Random(sentence)
    for shape in [
        (ALNUM, 36),
        (HEX, 32),
        (URLSAFE, 43),
        (string.ascii_letters, 32),
        (string.ascii_lowercase, 36),
        (ALNUM, 150),
    ] * 5:
        secret = made_up(rng, shape)
        assert not leaks(secret, mask(sentence.format(secret))), secret


@pytest.mark.parametrize("sentence", cases(PASSWORDS))
def test_a_stated_password_is_masked(sentence):
    for secret in ("plum-4417", "hunter22", "Tr0ub4dor&3", "p@ss.w0rd!x", "$unfl0wer9", "83920174"):
        masked = mask(sentence.format(secret))
        assert MASK in masked and not leaks(secret, masked), masked


@pytest.mark.parametrize("form", lines(PASTED) + lines(UNNAMED))
def test_a_password_is_masked_as_programmers_paste_it(form):
    for secret in ("MadeUp#2024x", "Fake$Lily08", *(["madeup-4417"] if form in lines(PASTED)[:-1] else [])):
        masked = mask(form.format(secret))
        assert MASK in masked and not leaks(secret, masked), masked


@pytest.mark.parametrize(
    "form", ["try {} instead", "client-key-data: {}", "Client('{}')", "for Android: {}", "https://x.invalid/?sig={}"]
)
def test_a_long_random_string_is_masked_whatever_it_is_called(form):
    rng = random.Random(form)
    secrets = [made_up(rng, (alphabet, 40)) for alphabet in (ALNUM, URLSAFE) * 50]
    assert sum(leaks(secret, mask(form.format(secret))) for secret in secrets) <= 3


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("my password is swordfish", "my password is [secret]"),
        ("my password is swordfish and I hate it", "my password is [secret] and I hate it"),
        ("my passphrase is correct horse battery staple. Thanks", "my passphrase is [secret]. Thanks"),
        ('the password is "two words" now', "the password is [secret] now"),
        ("mein Passwort ist Grüße2026", "mein Passwort ist [secret]"),
        ("my wifi password is sunshine if you need it", "my wifi password is [secret] if you need it"),
        ('password = "Made(up)"', "password = [secret]"),
        ("DB_PASS=fake-word-4417", "DB_PASS=[secret]"),
        ("My PIN is 4417.", "My PIN is [secret]."),
        ("a <private>b\nc</private> d <PRIVATE>e", "a [secret] d [secret]"),
        ("a <private>b <private>c</private> d</private> e", "a [secret] e"),
        ("aws secret key is " + "aB3/x+9Q" * 5 + ", ok", "aws secret key is [secret], ok"),
        ("https://hooks.slack" + ".com/services/T0A1/B0C2/" + "aB3x" * 6, "https://hooks.slack.com/services/[secret]"),
    ],
)
def test_only_the_secret_goes(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("kind", ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
def test_a_private_key_is_masked_whole_or_cut_off(kind):
    start = f"-----BEGIN {kind}-----\n" + made_up(random.Random(1), (BASE64, 64), "\n", (BASE64, 64))
    assert mask(f"key\n{start}\n-----END {kind}-----\nthanks") == f"key\n{MASK}\nthanks"
    assert mask(f"key\n{start}") == f"key\n{MASK}"


@pytest.mark.parametrize("sentence", cases(ORDINARY) + lines(HARMLESS))
def test_talk_about_secrets_is_left_alone(sentence):
    assert mask(sentence) == sentence


PIECES = [
    "password",
    " is ",
    "token",
    "=",
    " ",
    ": ",
    "plum-4417",
    "Fake$Lily08",
    "密码是",
    '"',
    "://a:",
    "@",
    "<private>",
    "</private>",
    ".",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_masked_text_holds_no_secret(text):
    assert not holds_secret(mask(text))


def test_an_ordinary_message_compiles_next_to_nothing():
    code = (
        "import re; from memoir.text.secrets import mask; re.purge();"
        "mask('Keep the keyboard shortcuts passing in test_internationalization, and stop the spinner.');"
        "print(sum(len(key[1]) for key in re._cache))"
    )
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) < 100


def test_a_secret_reaches_neither_model_nor_disk(memory, model, book):
    token = made_up(random.Random(2), (ALNUM, 36))
    session = memory.session("talk")
    session.record([user(f"export DEMO_TOKEN={token}\nmy wifi password is plum-4417. I love jazz."), assistant("Ok.")])
    waiting = contents(book, "**/*")
    session.flush()
    seen = repr([waiting, contents(book, "**/*"), model.requests, git(book, "log", "-p")])
    assert "DEMO_TOKEN" in seen and token not in seen and "plum-4417" not in seen
    with pytest.raises(InvalidInput, match="secret"):
        memory.note("my wifi password is plum-4417")
    memory.note("Uses a password manager")
    assert "Uses a password manager" in texts(memory.list())


@pytest.mark.parametrize(
    ("said", "reply", "masked"),
    [
        ('DB_PASSWORD="$madeup!4417"', "I tried `$madeup!4417`.", "I tried `[secret]`."),
        ("my password is swordfish", "Swordfish is weak, unlike swordfishes", "[secret] is weak, unlike swordfishes"),
        ("redis://app:made%40up1@db.invalid", "That is made@up1", "That is [secret]"),
        ("<private>the blue door</private>", "Try the blue door, or a door", "Try [secret], or a [secret]"),
        ("<private>I earn 93,500 at Quillworks.</private>", "I see: Quillworks, 93,500", "I see: [secret], [secret]"),
        ("我在<private>青云医院</private>", "青云医院很远", "[secret]很远"),
        ("user, password = value", "The value is unpacked", "The value is unpacked"),
    ],
)
def test_a_masked_value_is_masked_when_it_is_repeated_bare_in_a_later_turn(book, said, reply, masked):
    known = []
    for role, text in (("user", said), ("assistant", "Ok."), ("assistant", reply)):
        [message] = without_repeats(Layout(book), [Message(role, clean(role, text), 0.0, "")], known)
    assert message.text == masked and "up" not in "".join(known)


# The payment networks' published test numbers.
CARDS = """4111111111111111|4111 1111 1111 1111|5555-5555-5555-4444|2223003122003222|3782 822463 10005|378282246310005
|6011111111111117|3056 930902 5904|6205 5000 0000 0000 004|3566002020360505"""
NOT_CARDS = """4111111111111112|1763378580000|20251117112300|0.4111111111111111|run/4111111111111111|id_4111111111111111
|4111111111111111111111|2021 2022 2023 2024|1234567812345670|123e4567-4111-1111-1111-111166141740
|+49 30 1234 5678 9012"""


@pytest.mark.parametrize("number", cases(CARDS))
def test_a_card_number_is_masked(number):
    for around in ("{}", "pay with {}, thanks", "it is {}.", '"number": "{}"', "卡号{}别外传", "{} 12/27"):
        assert mask(around.format(number)) == around.format(MASK)


def test_a_mistyped_card_number_and_a_security_code_are_masked_by_their_names():
    assert mask("my card number is 1234 5678 9012 3456, CVV 123") == "my card number is [secret], CVV [secret]"
    assert mask("4111 1111 1111 1111 737") == MASK


@pytest.mark.parametrize("text", cases(NOT_CARDS))
def test_other_long_numbers_are_left_alone(text):
    assert mask(text) == text
