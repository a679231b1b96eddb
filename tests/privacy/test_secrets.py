"""Passwords that look like something else, and their bare repeats."""

import random
import string

import pytest

from memoir.history.traces import secrets_in
from memoir.store.layout import Layout
from memoir.store.masked import without_repeats
from memoir.text.message import Message, clean
from memoir.text.secrets import MASK, mask

CHOSEN = "Postgres123 Python2024 !Winter2024 MY_DOG_2019 john.smith <Kx9!mq2 {9xKq!2m aK<mq2Lp9w 2024/Abc"


@pytest.mark.parametrize("form", ["DB_PASSWORD=§", 'password = "§"', "password: §", "postgres://app:§@db.invalid/x"])
def test_a_password_is_masked_whatever_it_looks_like(form):
    for value in CHOSEN.split():
        assert mask(form.replace("§", value)) == form.replace('"§"', "§").replace("§", MASK)


@pytest.mark.parametrize("value", ["$uperSecret", "tiger(lily", "Summer(2024)"])
def test_an_env_file_holds_no_code(value):
    assert mask(f"DB_PASSWORD={value}") == f"DB_PASSWORD={MASK}"


def test_a_password_may_be_several_words():
    assert mask("user: ann\npassword: correct horse battery\nport: 22") == f"user: ann\npassword: {MASK}\nport: 22"


@pytest.mark.parametrize("form", ["--token {}", "--api-key {}", "STRIPE_KEY={}", "setx API_TOKEN {}"])
def test_a_short_random_value_is_masked_under_a_plain_name(form):
    rng = random.Random(form)
    values = ["".join(rng.choices(string.ascii_letters + string.digits, k=10)) for _ in range(100)]
    assert sum(value in mask(form.format(value)) for value in values) <= 5


@pytest.mark.parametrize(
    ("forms", "values"),
    [
        (["deploy --token §", "deploy --token=§ --prod"], "abc123 t0k3n sunflower qZxWv 482913"),
        (["API_TOKEN=§", "run --api-key §"], "abc123 t0k3n"),
        (["API_KEYS=§,b", "SECRETS=§", "apiTokens: §", 'API_KEYS = ["§"]'], "Xk7mq2Lp9w k3j9x0a7q2"),
        (["vault login §", "AUTH §", "Bearer §"], "Xk7mq2Lp9w k3j9x0a7q2 s.Xk7mq2Lp9w"),
        (["ctl add_user bob §", "echo § | sudo -S ls", "user,password\nbob,§"], "Xk7mq2Lp9w"),
        (["https://x.invalid/v3/§", "https://x.invalid/a?q=1&appid=§&b=2"], "9f86d081884c7d659a2feaa0c55ad015"),
    ],
)
def test_its_place_tells_a_token(forms, values):
    texts = [(value, form.replace("§", value)) for form in forms for value in values.split()]
    assert [text for value, text in texts if value in mask(text)] == []


PLACES = r"""use § as the passphrase
§ is my wifi password.
await page.fill("#password", "§")
page.getByLabel('Password').fill('§')
aws configure set aws_secret_access_key §
user,password\nbob,§
"host";"db_password";"port"\r\n"web01prod";"§";"22"
| user | password |\n|---|---|\n| bob2024x | § |
smtp.login("bob@example.org", "§")
requests.get(url, auth=("bob", "§"))
DriverManager.getConnection(url, "bob", "§")
echo "bob:§" | chpasswd
echo § | sudo -S ls
echo § | docker login --password-stdin
unzip -P § a.zip
ldapsearch -D cn=admin -w §
rabbitmqctl add_user bob §
rabbitmqctl change_password bob §
htpasswd -b .htpasswd bob §
login is admin / §"""
PLAIN = """miplujrd94zz miplrwcq935x Kvrpix488zz Quootyf13x mipltyah999x miplbeuj307zz Zorqymd581x miplvvco400x
miplnlwu78zz Kvuuye608Q sunflower99 MIPLUJRD94ZZ"""


@pytest.mark.parametrize("form", PLACES.split("\n"))
def test_its_place_tells_a_password_of_letters_and_digits(form):
    form = form.replace("\\n", "\n").replace("\\r", "\r")
    for value in PLAIN.split():
        masked = mask(form.replace("§", value))
        assert masked == form.replace("§", MASK) and mask(masked) == masked


def test_an_empty_setting_does_not_take_the_next_one_for_its_value():
    assert mask("SECRET_KEY=\nDEBUG=false\nDB_PASSWORD=\nPORT=80") == "SECRET_KEY=\nDEBUG=false\nDB_PASSWORD=\nPORT=80"
    assert mask("SECRET_KEY=\nDB_PASSWORD=plum-4417") == "SECRET_KEY=\nDB_PASSWORD=[secret]"


def test_a_column_of_passwords_is_masked_to_the_end_of_its_table():
    table = "user,password,host\n" + "bob,§,web01prod\n" * 100 + "\nann,web02prod,x"
    assert mask(table.replace("§", "sunflower99")) == table.replace("§", MASK)


@pytest.mark.parametrize("value", ["SuperSecret", "GreenBuffer", "Tiger=lily", "Summer(2024=x)!"])
def test_a_value_after_a_colon_is_no_type(value):
    assert mask(f"password: {value}") == f"password: {MASK}"
    assert value not in mask(f"the login function (user: bob, password: {value}, port: 22)")


@pytest.mark.parametrize(
    "text",
    [
        "password: str = Field(min_length=8)",
        "password: str=Field(min_length=8)",
        "password: str = Field(min_length=8,pattern='^a')",
        "PASSWORD=Field(min_length=8)",
        "def login(user: str, password: SecretStr): ...",
        "def login(\n    user: str,\n    password: Credential,\n) -> None:",
        "password: SecretStr",
        "password: bytes",
        "password = Column(String(128))",
        "password = prompt(label)",
        "password: Credential | None",
        "mkdir -p build2024x",
        "zip -r a.zip src && mkdir -p build2024x",
        "The password reset fails on web01prod",
        "use argon2id as the password hash",
        "use web01prod as the password server",
        "git show 3f78a9b2c1 | sudo -S tee log",
        'fields = ["password", "address1"]',
        'connect("db.invalid", "shop2024db")',
        "echo build2024x | sudo tee name",
        "cp -a src:dst",
        "The password is per-tenant.",
        "The password is 12+ characters.",
        "OLDPWD=/Users/Ann",
        "image nginx:1.25@sha256:12ab",
        "MAX_TOKENS=100000000",
        "tokens: 128000k",
        "DAY_TOKENS = (150_000, 30_000)",
        '"budgetTokens": Spec(400, 2)',
        "SORT_KEYS=name,createdAt",
        "const keys = Object.keys(i18nMap2)",
        "secrets: inherit",
        "run it with --token instead",
        "deploy --token TOKEN",
        "so --token is unnecessary",
        "serve --eos-token 50256",
        "Fixed login 3f78a9b2",
        "The login uses OAuth2Client and X509v3Cert",
        "user Xk7mq2Lp9w cannot log in",
        "https://x.invalid/a/commit/9f86d081884c7d659a2feaa0c55ad015",
        "https://x.invalid/v1/orders/9f86d081884c7d659a2feaa0c55ad015",
        "https://x.invalid/a?trace_id=9f86d081884c7d659a2feaa0c55ad015",
        "https://x.invalid/a?v=9f86d081884c7d659a2feaa0c55ad015",
        "docker run -u app:staff image",
        "The password is temporary.",
        "password: see the vault",
        "DB_PASSWORD=$PGPASS",
        "$password = $dbPassword;",
        "password = process.env.DB_PASSWORD?.trim()",
        "CACHE_KEY=user_profile_v2",
        "pass --token explicitly",
        "postgres://db:5432/app?user=ann@example.invalid",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert mask(text) == text


def repeated(book, said, role, text):
    messages = [Message(who, clean(who, words), 0.0, "") for who, words in (("user", said), (role, text))]
    return without_repeats(Layout(book), messages)[1].text


@pytest.mark.parametrize(
    "said",
    [
        "my password is sunfl0wer!",
        "(my password is sunfl0wer)",
        "**password: sunfl0wer**",
        "password=sunfl0wer,host=x",
        "https://x.invalid/?password=sunfl0wer&a=1",
        "{user:bob,password:sunfl0wer}",
    ],
)
def test_masking_and_purging_find_the_same_value(book, said):
    assert repeated(book, said, "assistant", "Use sunfl0wer, or -ksunfl0wer") == "Use [secret], or -k[secret]"
    assert "sunfl0wer" in secrets_in(said)


def test_a_private_word_is_masked_until_the_user_says_it_in_the_open(book):
    said = "<private>I have lupus</private> plan my week"
    assert repeated(book, said, "assistant", "Given your lupus, rest.") == "Given your [secret], rest."
    assert repeated(book, said, "user", "What is lupus?") == "What is lupus?"


@pytest.mark.parametrize(
    "private",
    ["wombat-prod-3.corp", "`wombat-prod-3`", "ssh://ann@wombat-prod-3.corp:22/srv", "/srv/wombat-prod-3/log"],
)
def test_a_part_of_a_private_address_is_masked(book, private):
    said = f"<private>{private}</private> is down"
    assert repeated(book, said, "assistant", "Is WOMBAT-PROD-3 a corp host?") == "Is [secret] a corp host?"
