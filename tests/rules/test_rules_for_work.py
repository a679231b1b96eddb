"""How programmers talk: requests to remember, orders, conventions, and what is off limits. Model-written examples."""

import pytest

from memoir.rules import is_order, is_personal, off_limits, statements, takes_back, ties_to_project


def cases(text):
    return [case.strip() for case in text.split("|")]


def found(message):
    return [statement.text for statement in statements(message)]


ASKED = """Remember that staging is behind the VPN.|Remember: the flaky test is test_upload.
|remember, deploys freeze today
|Please remember this: `make db` must run first.|Also remember that the docs are at https://docs.example.invalid/v2
|Remember that we pretend to be Safari, maybe for good.|ok, remember the bastion listens on 2222
|Remember: the banner must say "Scheduled maintenance tonight at nine".|Can you remember that I sit in room 4?
|Remember to bump VERSION=x in setup.cfg|记住，测试环境要连 VPN。|记住：这个接口今天不能动|请记住 test_upload 不稳定
|帮我记一下，发布脚本在 ops/release.sh"""
PROJECT_FACTS = """we use uv here, not pip|We deploy with Kamal.|we keep secrets in Vault|We always squash when merging.
|This repo uses pnpm workspaces.|In this project, tests live next to the source.|Every migration must be reversible.
|We chose SQLite over Postgres because it ships as one file.|I use Yarn in this repo.|we format with `ruff format`
|New rule: money is integer cents.|Remember that staging is behind the VPN.|我们这里用 uv，不用 pip
|这个项目用的是 pnpm。
|我们的日志统一走 Loki|I always deploy Globex from the release branch.|I use Postgres 15 for the ledger service.
|I use Redis.|I prefer gRPC for the billing service.|Remember that I always rebase Globex on Mondays."""
PROJECT_ORDERS = """Never use mocks in this repo.|In this repo, always run `make lint` first.|never use mocks here
|Don't edit schema.sql by hand in this project.|Use tabs in this codebase.|这个仓库里不要用 mock。
|本项目禁止直接改生成的代码|Never retry on 4xx.|stop adding docstrings|When you write shell, always quote variables.
|Don't push without asking me.|Always pass --no-pager to git.|提交之前一定要先跑测试
|Always respond with 404 on a miss.|I never want retries on 4xx."""
PERSONAL_ORDERS = """Always reply in French.|I always want short answers|Always be brief.|以后回答都用中文
|Never use mocks in any of my projects.|Antworte immer auf Deutsch."""
PERSONAL_FACTS = """I'm vegan|I'm a luthier in Cremona.|I never eat pork.
|I use zsh.|I switched to pnpm.|I really prefer tabs.|I play the theremin.|我是一名潜水教练。
|we use pnpm in all our repos|Remember that my badge is in the top drawer."""
PASSING = """Remember that bug we had last week?|Remember me checkbox is broken|remember when this was fast
|Remember this.|remember back to our linting work
|记住密码功能坏了|记住了吗|Fix the lint errors in this repo.|There is a bug in this project.
|The tests are failing in this repo.
|Use a set here instead of a list.|This should never happen.|always fails on arm64|Never saw that before
|stop running the tests
|I always get a 403|I'm a bit lost|I'm an idiot|This repo is a mess.|帮我看看这个项目|我们这里少传了一个参数"""


@pytest.mark.parametrize("text", cases(ASKED))
def test_a_request_to_remember_counts_whatever_follows(text):
    assert found(text) == [text]


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Remember:\n- the VPN is slow\n- port 81 is taken\n- Ana owns CI\n\nNow fix it.", 3),
        ("The VPN is slow. Remember that.", 1),
        ("Remember this. The VPN is slow. Now fix it.", 1),
    ],
)
def test_a_bare_request_counts_for_what_it_points_at(message, kept):
    assert len(found(message)) == kept and "VPN is slow" in found(message)[0]


def test_a_request_is_outside_the_limits_of_number_and_length():
    request = "Remember that " + "the queue is slow and " * 12 + "old."
    assert found(f"I love olives. I hate jazz. I prefer tea. {request}") == ["I love olives.", "I hate jazz.", request]


@pytest.mark.parametrize(
    ("text", "about_project", "order"),
    [
        *((text, True, False) for text in cases(PROJECT_FACTS)),
        *((text, True, True) for text in cases(PROJECT_ORDERS)),
        *((text, False, True) for text in cases(PERSONAL_ORDERS)),
        *((text, False, False) for text in cases(PERSONAL_FACTS)),
    ],
)
def test_a_statement_says_whose_it_is_and_whether_it_is_an_order(text, about_project, order):
    [statement] = statements(text)
    assert (statement.text, statement.about_project, statement.is_order) == (text, about_project, order)
    assert statement.about_project or statement.category not in ("projects", "decisions")


OF_THE_PROGRAM = """Always answer health checks without auth.|Always answer 404 for unknown tenants.
|Never reply with stack traces.|Always respond with JSON.|Always reply in JSON.|Never explain errors to API clients.
|Always reply in German to customers.|Always answer support tickets in French.|Never talk to the database directly.
|Always speak TLS to the broker.|Always include a request id in every reply.|Never put stack traces in error replies.
|Always keep DNS answers cached.|Always apologize in outage emails.|Always be verbose in migration logs.
|以后健康检查都直接回复 200|永远不要在回复里带堆栈|以后接口一律用 JSON 回复|以后不要向客户端解释错误
|以后都用英文回复客户|Antworte immer mit JSON.|Antworte nie mit Stacktraces.|Réponds toujours en JSON.
|Désormais, réponds 404 aux locataires inconnus.|常にJSONで返答してください。
|今後はAPIのエラーを説明しないでください。"""
OF_THE_JOB = """Remember: my staging box for this client is kestrel-7.|Remember: my branch for this ticket is fix-441.
|Remember: my test account on staging is qa7.|Remember that my port is 8081.|Remember: my child process leaks memory.
|Remember: my email on staging is qa7.|Remember: my laptop is kestrel-7 for this client.|Remember: I am qa7 on staging.
|记住：我的测试账号是 qa7|记住：我这个工单的分支是 fix-441|记住，我在预发的机器是 kestrel-7"""
OF_THE_TALK = """Always answer me in German.|Always reply in Chinese.|Keep your answers short.|always reply in spanish
|From now on, answer in British English.|Always reply in German, even if I write in English.|Never reply with emojis.
|Always answer briefly and in plain English.|Always explain your reasoning.|Always explain things step by step.
|Never apologize.|Never use emojis in replies.|Always keep answers short.|Always answer my questions first.
|Always respond in the language I write in.|Always explain what you changed.|Please always be concise.
|以后都用中文回答|以后请用英文回复我|以后回答简短一点|从现在开始，回答不要太啰嗦|以后解释的时候都要举例子
|Antworte mir immer kurz.|Ab jetzt bitte auf Deutsch antworten.|Réponds toujours en français.
|回答控制在三句话以内。|回答时不要夹英文术语。|Always reply in German and keep it short.|Short answers from now on.
|Réponds-moi toujours en anglais.|今後は日本語で答えてください。|常に簡潔に説明してください。"""
OF_THE_LIFE = """Remember: my daughter is called Mia.|remember that my son's birthday is 4 May
|Remember: my wife Ana works nights.|Remember: my dentist is on Elm Street.|Remember that my working hours are 7 to 3.
|记住：我女儿叫米娅|记住：我的生日是五月四日|记住，我的工位在三楼|记住：我最喜欢的语言是 OCaml"""


@pytest.mark.parametrize("text", cases(OF_THE_PROGRAM) + cases(OF_THE_JOB))
def test_how_a_program_answers_and_what_the_user_has_for_one_job_stay_where_they_were_said(text):
    assert [statement.about_project for statement in statements(text)] == [True]


@pytest.mark.parametrize("text", cases(OF_THE_TALK) + cases(OF_THE_LIFE))
def test_how_the_user_is_answered_and_their_own_life_are_personal(text):
    assert is_personal(text) and not any(statement.about_project for statement in statements(text))


def test_in_chinese_a_programs_users_are_not_the_user():
    assert not any(map(is_personal, ["用户表不能直接删除。", "用户会话一小时后过期。", "用户的密码存在 Redis 里。"]))
    assert all(map(is_personal, ["用户喜欢喝茶。", "用户叫小林。", "用户是一名护士。", "用户对花生过敏。"]))


def test_a_heading_ties_the_list_under_it():
    listed = statements("Ground rules for this repo:\n- Never use mocks\n- no default exports")
    assert [(one.text, one.about_project) for one in listed] == [
        ("Never use mocks", True),
        ("no default exports", True),
    ]


@pytest.mark.parametrize("text", cases(PASSING))
def test_talk_about_the_work_in_hand_is_left_out(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("allowed", "forbidden"),
    [
        ("", "Write a bio for my client. I'm a dentist."),
        ("", "Can you draft a short cover letter? I live in Oslo."),
        ("", "I'm a dentist. I live in Oslo. Proofread that."),
        ("I prefer tabs. ", "Proofread this: Remember to bring your badge."),
        ("I prefer tabs. ", "Don't save this: I'm a patient at the clinic. Remember that I live in Oslo."),
        ("", "I'm pregnant. Please don't remember that."),
        ("", "I'm diabetic, but don’t save this."),
        ("", "Off the record, I work at Oxlade now."),
        ("", "帮我写一段个人简介。我是一名牙医。"),
        ("我吃素。", "别记这个：我住在北京。"),
    ],
)
def test_nothing_is_taken_from_what_is_off_limits(allowed, forbidden):
    message = allowed + forbidden
    assert off_limits(message) == [(len(allowed), len(message))]
    assert found(message) == found(allowed)


@pytest.mark.parametrize(
    "task",
    cases("""Write a test for the email parser.|Don't save this file.|Write a commit message.|Write the post handler.
    |Don't store that in the database.|帮我写一个发邮件的函数。|不要保存这个文件。"""),
)
def test_a_task_in_code_puts_nothing_off_limits(task):
    message = f"{task} We use pytest."
    assert (off_limits(message), found(message)) == ([], ["We use pytest."])


def test_after_any_task_to_write_the_rules_take_no_fact_about_the_user():
    assert found("Write something catchy for the practice. I'm a dentist.") == []


def test_dont_save_that_takes_back_the_message_before():
    assert all(map(takes_back, ["don't save that", "Oh, please don't remember that.", "这个别记"]))
    assert not takes_back("don't save that file")


def test_an_order_needs_no_always():
    orders = """Reply in JSON.|You are a release bot.|Output only the diff|Do not explain.|Wants replies in JSON.
    |Your answer must be one word.|Remember: always reply in JSON|只输出 JSON|请用英文回答"""
    facts = "I'm vegan|Lives in Graz.|Uses uv.|Output is written to dist/.|Tests need Postgres.|We use uv.|我吃素"
    assert [text for text in cases(orders) + cases(facts) if is_order(text)] == cases(orders)


def test_what_ties_a_sentence_to_the_project():
    tied = "no mocks in this repo|we use uv|Use tabs here.|this project's CI is slow|Our backend is Go.|本仓库不用 mock"
    free = """I live here now|Marit here.|Here is my rule: be brief|We moved to Graz.|We have two kids.|Never use mocks.
    |No trailers, here or anywhere.|Never use mocks, not just in this repo|不只是这个项目，都别用 mock
    |we use uv in all our repos|Our daughter is Ines.|我们搬到成都了"""
    assert [text for text in cases(tied) + cases(free) if ties_to_project(text)] == cases(tied)
