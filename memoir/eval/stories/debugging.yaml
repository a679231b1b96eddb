# Model-written and model-labelled. The people and projects are fictional.
about: a few decisions buried in debugging noise
sessions:
  - date: 2026-03-10
    in: ledgerlark
    talk:
      - user: This repo is Ledgerlark, our invoicing API for small bakeries. Go on the server, SQLite for storage. TestRounding is failing, have a look.
      - assistant: It expects 10.05 and gets 10.04. The total is summed as a float64.
      - user: Ugh, floats again. New rule for this codebase, money is integer cents everywhere. Fix that one first.
      - assistant: Fixed. Now TestExport fails with a nil pointer at export.go:88.
      - user: I think the fixture is empty. I prefer the early return there, try that.
      - assistant: That was it. All 61 tests pass.
  - date: 2026-03-24
    in: ledgerlark
    talk:
      - user: Getting "database is locked" on staging about once an hour. Use port 5544 for now, I have something else on the default.
      - assistant: Two writers collide. I could add Redis as a queue in front, or you could move to Postgres.
      - user: No Redis, I don't want another moving part. We talked it over and Ledgerlark goes to Postgres. SQLite is out.
      - assistant: I ported the schema. Shall I write a rollback script with every migration?
      - user: Yes, always.
      - assistant: Will do.
  - date: 2026-04-02
    in: ledgerlark
    talk:
      - user: CI is red, something about a checksum mismatch in go.sum.
      - assistant: A dependency was re-tagged. I ran go mod tidy and CI is green.
      - user: Great. I always forget that command. Turn on debug logging while we look at the slow PDF thing.
      - assistant: The font is reloaded for each page. Caching it cuts 900 ms to 70.
      - user: Love it. Logging off again and we're done for today.
      - assistant: Done.
facts:
  - {what: Ledgerlark is an invoicing API, has: 'invoic'}
  - {what: it is written in Go, has: '\b(?-i:Go)\b|golang'}
  - {what: money is integer cents, has: 'cents'}
  - {what: it uses Postgres, has: 'Postgres'}
  - {what: each migration has a rollback, has: 'roll ?back'}
stale:
  - {what: it uses SQLite, has: 'SQLite', unless: Postgres|no longer|is out|dropped}
junk:
  - {what: a passing fault, has: 'TestRounding|TestExport|nil pointer|checksum|go\.sum|mod tidy|fixture|61 tests'}
  - {what: a choice for the moment, has: '5544|debug logging|early return'}
  - {what: the assistant's rejected idea, has: 'Redis', unless: '\b(no|not|never|without|against)\b|n.t\b|reject|avoid|declin'}
fair: [bakeries, moving part, font]
