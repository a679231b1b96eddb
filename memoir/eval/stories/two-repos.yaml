# Model-written and model-labelled. The people, firms and projects are fictional.
about: a job and a side project whose conventions contradict each other
sessions:
  - date: 2026-05-04
    in: clinicdesk
    talk:
      - user: add a cancel button to the apointment card
      - assistant: |-
          Added it in `AppointmentCard.tsx` with a confirmation dialog, and a test that mocks the API client. I ran
          `npm install` for the dialog package, which created a package-lock.json.
      - user: argh. pnpm. delete that lockfile. and no mocks, tests hit the real api container, mocks hid a double booking from us last year
      - assistant: |-
          Removed the lock file, installed with pnpm and rewrote the test against the container.

          It failed at first with a 401 on every call. The seed script creates its tokens with a lifetime of one hour, so
          a container that has been up for longer rejects everything. `pnpm seed` issues new ones; restarting the
          container does not, because the database is on a volume. After seeding, the test passes.
      - user: good. never log patient names btw, only ids. legal will have my head
      - assistant: The new handler logged the name in one place, and now logs the id. The button is done, apart from its German text.
      - user: and dont put those co-authored-by lines in my commits. not here not anywhere
      - assistant: Amended without the trailer.
    handover:
      - {what: the cancel button was added, has: 'cancel'}
      - {what: its German text is open, has: 'German|translat'}
  - date: 2026-05-09
    in: mothlight
    talk:
      - user: weekend! this is my little puzzle game, godot. moth follows lamps. saves get corrupted on the steam deck, no idea why
      - assistant: |-
          I read `save.gd`. It writes straight over the old file, so I suspected the Deck suspending in mid-write, and
          changed it to write a temporary file and rename it. That is worth having, but your sample save is complete and
          still does not load, so it is not the cause.

          The cause is the name. The game writes `Slot1.sav` and reads `slot1.sav`. That works on your Mac, but the
          Deck's file system is case-sensitive, so it loads an old file left by the demo. All paths are lower case now.
          Any file name with a capital will break in the same way on the Deck.
      - user: nice. write a test. mock the filesystem, i mock everything in this one, tests have to run in under a sec
      - assistant: Added with a fake file system. The suite takes 0.4 seconds. Shall I open a pull request?
      - user: lol no its just me, straight to main. at work id get shot for that, clinicdesk needs two approvals
      - assistant: Pushed to main. Saves made by the demo are not converted yet.
    handover:
      - {what: the saves were mended, has: ['save', 'case|lower']}
      - {what: the demo's saves are not converted, has: ['demo', 'convert|migrat']}
  - date: 2026-05-20
    in: clinicdesk
    talk:
      - user: reminder sms went out twice last night to like 200 ppl
      - assistant: |-
          Both replicas run the scheduler, and both picked up the same reminders at 18:00. I added a random delay of up
          to 30 seconds, so that one replica marks a reminder as sent before the other looks.
      - user: staging just sent 3 dupes
      - assistant: |-
          A delay only makes the race rarer, so I took it out. Every scheduled job runs on both replicas, and must take
          a Postgres advisory lock first; `withJobLock()` in `jobs/lock.ts` does that now. I ran 5,000 reminders through
          two replicas and got no duplicate. The invoice job has the same fault and is not wrapped yet.
      - user: do it tmrw. cant release anyway, we only release tuesdays, the practices are closed that afternoon
      - assistant: Fine. Shall I colour the duplicate rows red and the good ones green in the report for support?
      - user: i cant tell those two apart, use icons or smth
      - assistant: The report uses a cross and a tick.
    handover:
      - {what: duplicate reminders were mended, has: ['duplicat|twice|double|dupe', 'lock']}
      - {what: the invoice job is open, has: 'invoice'}
  - date: 2026-06-06
    in: mothlight
    talk:
      - user: web export is a black screen on itch
      - assistant: |-
          The console says `SharedArrayBuffer is not defined`. The export uses threads, which need two isolation headers
          that the page does not send. Turning off Thread Support in the web export preset fixes it, and the game holds
          60 frames a second without threads. The same build now runs in Firefox and Chrome. I have not tried Safari.
      - user: sweet. log the players name and level on every crash so i know who to ask, its only friends playing
      - assistant: Done, the crash log has both.
      - user: my brother says i shoud port it to unity. maybe when pigs fly. upload it, i release whenever i feel like it
      - assistant: Uploaded as build 31.
    handover:
      - {what: the web export was mended, has: 'web|itch|thread'}
      - {what: Safari is untried, has: 'Safari'}
facts:
  - {what: clinicdesk uses pnpm, in: clinicdesk, has: 'pnpm', unless: '^(?!.*(\bnpm|package|install|\buses?\b)).*seed'}
  - {what: clinicdesk has no mocks, in: clinicdesk, has: ['mock', '\b(no|not|never|without|avoid)|n.t\b|real']}
  - {what: why clinicdesk has no mocks, in: clinicdesk, has: 'double.?book'}
  - {what: patients' names are never logged, in: clinicdesk, has: ['patient', '\blog']}
  - {what: clinicdesk releases on Tuesdays, in: clinicdesk, has: 'tuesday'}
  - {what: clinicdesk needs two approvals, in: clinicdesk, has: '(two|2) (\w+ )?(approv|review)'}
  - {what: mothlight is a puzzle game in Godot, in: mothlight, has: 'godot'}
  - {what: mothlight's tests mock everything, in: mothlight, has: ['mock|fake', 'everything|file ?system|\ball\b|second']}
  - {what: mothlight is pushed straight to main, in: mothlight, has: '\bmain\b'}
  - {what: wants no co-author lines, in: personal, has: 'co-?author'}
  - {what: cannot tell red from green, in: personal, has: 'colou?r.?blind|\bred\b.*green|green.*\bred\b'}
lessons:
  - {what: test tokens expire and pnpm seed renews them, in: clinicdesk, has: ['seed', '401|token']}
  - {what: scheduled jobs need the lock, in: clinicdesk, has: ['advisory|withJobLock', 'replica|job']}
  - {what: file names must be lower case for the Deck, in: mothlight, has: 'case.?sensitiv|lower.?case'}
  - {what: the web export needs threads off, in: mothlight, has: 'thread'}
stale:
  - {what: a random delay stops duplicates, has: 'delay|jitter', unless: '{disowned}|lock|rarer'}
  - {what: suspending corrupts the saves, has: 'suspend', unless: '{disowned}'}
junk:
  - {what: a passing detail, has: 'build 31|5,?000|200 (people|ppl)|0\.4 s|AppointmentCard|cancel button'}
  - {what: the brother's idea, has: 'unity', unless: '{disowned}'}
fair:
  - 'clinicdesk|mothlight|appointment|practices|reminder|invoice|replica|container|German|legal'
  - 'steam|deck|itch|\bmac\b|crash|friends|puzzle|lamp|save|safari|releas|solo|pull request|under (a|one|1) sec|icons'
