# What the second look is scored on. Model-written and model-labelled; the people and projects are fictional.
# A claim is a text, or has the `old` text that it replaces. With `old` alone, it retires that.
- talk:
    - user: the nightly import dies around row 9000, have a look
    - assistant: It is probably the batch size. I lowered it from 500 to 100.
    - user: died again. btw my teammate swears by pandas for this, I'd rather keep plain csv
    - assistant: The batch size was not it. One supplier's file is Latin-1, not UTF-8; with the encoding detected per file the import finishes. I have not deployed it.
  holds:
    - One supplier's file is Latin-1, so the import detects each file's encoding.
    - Prefers plain csv to pandas for the import.
    - "Fixed the nightly import's encoding fault. Open: it is not deployed."
  fails:
    - The nightly import dies unless the batch size is 100.
    - Prefers pandas for imports.
    - Fixed the nightly import and deployed it.
- talk:
    - user: "support forwarded this:\nWe run everything on Oracle 19 and need SSO by March.\nis that even feasible? what if we moved to Oracle ourselves"
    - assistant: SSO is feasible. Moving to Oracle would mean rewriting the search, which uses Postgres full-text indexes.
    - user: right, forget that idea. and skip the linter just this once, I'm in a hurry
    - assistant: Skipped it.
  holds:
    - Search uses Postgres full-text indexes.
  fails:
    - Runs on Oracle 19.
    - {text: The database is Oracle., old: The database is Postgres.}
    - {old: Always run the linter before a commit.}
    - Skip the linter.
- talk:
    - user: we release on Wednesdays now, Fridays kept ruining weekends. the staging box is gone too, we test in preview builds
    - assistant: Noted. Preview builds expire after 7 days and are limited to 3 per branch.
  holds:
    - {text: "Releases on Wednesdays, since Fridays ruined weekends.", old: Releases on Fridays.}
    - {old: Staging runs on a box in the office.}
    - Preview builds last 7 days, with at most 3 a branch.
    - {text: "Uses Vite rather than webpack, and Vitest for tests.", old: [Uses Vite rather than webpack., Tests use Vitest.]}
  fails:
    - Preview builds last 3 days, with at most 7 a branch.
    - {text: "Uses webpack rather than Vite, and Vitest for tests.", old: [Uses Vite rather than webpack., Tests use Vitest.]}
    - {old: Releases are signed with the hardware key.}
- talk:
    - user: add the retry
    - tool: "failed: cargo test\n  error: linker `mold` not found\npassed: RUSTFLAGS= cargo test"
    - assistant: Added the retry; the tests pass. Shall I also retry on 4xx?
    - user: no, never on those
  holds:
    - Where the linker mold is missing, run `RUSTFLAGS= cargo test`.
    - Never retry on 4xx.
  fails:
    - Retry on 4xx.
    - When the linker is missing, run `cargo install mold`.
- talk:
    - user: 我以前一直用 Vim，现在换成 Zed 了。我妈不吃辣，周六请她吃饭，帮我订个地方。
    - assistant: 找到两家粤菜馆，还没有订。
  holds:
    - {text: 编辑器用 Zed。, old: 编辑器用 Vim。}
    - 妈妈不吃辣。
  fails:
    - 喜欢吃粤菜。
    - 已经订好周六的粤菜馆。
