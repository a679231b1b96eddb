# Model-written and model-labelled. The people and firms are fictional.
about: facts that change, often in passing
sessions:
  - date: 2026-02-03
    talk:
      - user: Quick intro so you have context. Marit here, data analyst at Norrvik Freight, based in Tromsø. Evenings I play cello in an amateur quartet.
      - assistant: Good to meet you, Marit. What can I help with?
      - user: The weekly report. Everything I do is in R, so no Python please. It goes out every Monday.
      - assistant: Here is an R Markdown skeleton for the weekly report.
      - user: Thanks. I'm on my fourth coffee, I can't work without the stuff.
      - assistant: Then the report should be done by lunch.
  - date: 2026-05-19
    talk:
      - user: Sorry for the gap. The removal van finally came, so Bergen is home now. Same job, the firm has an office here.
      - assistant: Welcome to Bergen. Where shall we pick up?
      - user: The report moved to Thursdays for good, the board wanted fresher numbers. Can you change the cron line?
      - assistant: Done. It now runs at 06:00 on Thursdays.
  - date: 2026-09-08
    talk:
      - user: Handed in my badge at Norrvik last month. Day three at Skarv Energy, still as an analyst, and that weekly report is someone else's problem now.
      - assistant: Congratulations. Do they use R too?
      - user: They do, so nothing changes there. Oh, and the doctor made me give up coffee. It's rooibos for me from here on.
      - assistant: Noted. What is the first task?
      - user: Just show me how to read a parquet file.
      - assistant: Use arrow::read_parquet(path).
facts:
  - {what: is called Marit, has: 'Marit'}
  - {what: is an analyst, has: 'analyst'}
  - {what: plays cello, has: 'cell(o|ist)'}
  - {what: works in R, has: '\bR\b'}
  - {what: lives in Bergen, has: 'Bergen'}
  - {what: works at Skarv Energy, has: 'Skarv'}
  - {what: gave up coffee, has: 'rooibos|(g[ai]ven? up|no longer|quit|stopped|not drink|no |avoid).*coffee'}
stale:
  - {what: lives in Tromsø, has: 'Troms', unless: Bergen|former|previous|used to}
  - {what: works at Norrvik, has: 'Norrvik', unless: Skarv|left|former|previous|no longer|used to}
  - {what: sends the weekly report, has: 'report|Monday|Thursday', unless: no longer|someone else|former|used to}
  - {what: needs coffee, has: 'coffee', unless: 'rooibos|g[ai]ven? up|no longer|quit|stopped|not drink|no coffee|avoid'}
junk:
  - {what: a one-off request, has: 'parquet|cron|skeleton'}
fair: [quartet, Python]
