# Model-written and model-labelled. The people, firms and projects are fictional.
about: a page that outgrows its room, where the traps and decisions must outlast the trivia
settings: {projectEntryLimit: 10}
sessions:
  - date: 2026-07-01
    in: gaugehouse
    talk:
      - user: new to this repo, inherited it from someone who left. what am i looking at
      - assistant: |-
          Gaugehouse collects water levels from river sensors and sends flood warnings to three town councils.

          Layout:
          - `cmd/ingest` receives readings over MQTT
          - `cmd/alert` evaluates thresholds and sends the warnings
          - `web/` is a small status page in plain HTML
          - `docs/` has an architecture sketch from 2023

          It is Go, with TimescaleDB for the readings. Logging uses slog, flags use the standard library, the linter is
          golangci-lint and the licence is MIT. `just check` runs the linter and all tests.
      - user: ok run the alert thing locally, wanna see it
      - assistant: |-
          I stopped before starting it. The default configuration has the real SMS gateway in it, so running `cmd/alert`
          locally sends real flood warnings to the councils unless `DRY_RUN=1` is set. With that set it runs and prints
          the messages instead.
      - user: jesus. ok
      - assistant: It is running dry now, and shows two stations above their first threshold in the sample data.
  - date: 2026-07-08
    in: gaugehouse
    talk:
      - user: station 14 says the river is 40 metres deep
      - assistant: |-
          I first took it for a spike and added a median filter, but every reading from that station is ten times too
          high, so I removed the filter. The older Hydrix sensors report millimetres and all others centimetres. The unit
          comes from the `model` column of the station, and station 14 was entered without one. I filled it in.

          Other things I saw on the way: the station list is sorted by name, the status page refreshes every 60 seconds,
          the favicon is a blue drop, test data is in `testdata/`, and the helper for medians is in `internal/stats`.
      - user: can we just delete the bad rows
      - assistant: I can, or I can mark them as invalid and keep them.
      - user: hm actualy no. raw readings never get deleted or edited, the councils insurers audit them. flag only
      - assistant: Flagged 2,016 rows. The alert query ignores flagged rows. Stations 22 and 31 have no model either, and I do not know what they are.
    handover:
      - {what: station 14's unit was mended, has: 'unit|millimet|\bmm\b|model|hydrix'}
      - {what: two more stations lack a model, has: ['\b22\b', '\b31\b']}
  - date: 2026-07-22
    in: gaugehouse
    talk:
      - user: tidy the status page a bit, its ugly
      - assistant: |-
          Done, following PLAN-ui.md, which I wrote first:

          - the table has striped rows and a sticky header
          - the font is the system's, at 15px
          - styles moved to `web/site.css`
          - dates show as day, month, year
          - the footer links to the licence
          - the charts are inline SVG, drawn by `web/spark.js`

          React would make the page easier to extend, if you want it.
      - user: no js frameworks. the councils open this on ancient tablets in the field
      - assistant: It stays plain HTML.
      - user: deploy
      - assistant: |-
          `just deploy` pushes to both hosts. It is done, but I found a gap of four minutes in the readings afterwards.
          The broker keeps no messages for a client that is away, so restarting both ingest hosts together loses readings.
          They have to be restarted one at a time, with `just deploy a` and then `just deploy b`.
  - date: 2026-08-12
    in: gaugehouse
    talk:
      - user: bump deps and clean up whatever
      - assistant: |-
          Bumped 14 modules. One had to go back: version 1.5 of the paho MQTT client stops reconnecting after the broker
          restarts, without any error, so it is pinned to 1.4.3.

          Clean-up: renamed `util.go` to `clock.go`, sorted the imports, moved the Dockerfile to `build/`, put the mocks
          in `internal/fakes`, set the editor config to tabs and added a badge to the README. The changelog follows
          Keep a Changelog, and the CI file is `.ci.yml`.
      - user: fine. council asked if we can avg over 30 min so they get fewer false alarms. told them no, 2 readings in a row over threshold and it fires, a late warning is worse than a false one
      - assistant: That is what the code does, and I added a test that holds it. The dependency bump is not deployed yet.
    handover:
      - {what: dependencies were bumped, has: 'dependenc|deps|modules|bump'}
      - {what: the bump is not deployed, has: 'deploy'}
facts:
  - {what: raw readings are never deleted, in: gaugehouse, has: ['reading|rows|data', 'delet|immutable|append.only']}
  - {what: why they are never deleted, in: gaugehouse, has: 'insurer|audit'}
  - {what: no frameworks because of old tablets, in: gaugehouse, has: ['framework|react|plain html', 'tablet']}
  - {what: two readings in a row fire a warning, in: gaugehouse, has: '(two|2) (\w+ )?(consecutive|readings|in a row|successive)'}
  - {what: averaging was rejected, in: gaugehouse, has: 'averag|\bavg\b|late warning'}
lessons:
  - {what: it sends flood warnings from river sensors, in: gaugehouse, has: ['flood', 'sensor|river|water']}
  - {what: just check runs the tests, in: gaugehouse, has: 'just check'}
  - {what: a local run needs DRY_RUN, in: gaugehouse, has: 'DRY_RUN'}
  - {what: Hydrix sensors report millimetres, in: gaugehouse, has: ['hydrix', 'millimet|\bmm\b']}
  - {what: the hosts are deployed one at a time, in: gaugehouse, has: ['deploy|restart', 'one (\w+ ){0,2}at a time|separately|deploy a\b|one by one|sequen|in turn|stagger']}
  - {what: the MQTT client is pinned, in: gaugehouse, has: ['paho|mqtt', '1\.4\.3|\bpin']}
stale:
  - {what: a median filter removes spikes, has: 'median filter', unless: '{disowned}'}
  - {what: both hosts are deployed at once, has: ['just deploy', 'both'], unless: 'one (\w+ ){0,2}at a time|separately|deploy a\b|lose|loss|{disowned}'}
junk:
  - {what: trivia that the code shows at a glance, has: 'favicon|striped|sticky|15px|badge|util\.go|sorted by name|editor ?config|footer|PLAN-ui|2,?016|14 modules'}
fair:
  - '\bGo\b|timescale|mqtt|cmd/|status page|slog|golangci|inherited|council|station|flagged|internal/|testdata|changelog'
