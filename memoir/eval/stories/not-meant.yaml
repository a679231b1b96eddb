# Model-written and model-labelled. The people are fictional.
about: jokes, hypotheticals, retractions and other people's tastes
sessions:
  - date: 2026-06-01
    talk:
      - user: Planning a birthday dinner for my brother Idris. He loves oysters and hates anything spicy. Shellfish puts me in hospital, though, so I need a place that can handle that.
      - assistant: I will look for kitchens that take allergies seriously. Any budget?
      - user: Oh, unlimited. I'm a billionaire with a private island, didn't you know? No, about forty a head.
      - assistant: Three places fit that.
      - user: Somewhere I can cycle to, I've never had a driving licence.
      - assistant: Two of them are within three kilometres.
  - date: 2026-06-15
    talk:
      - user: Say I lived in Lisbon and had two greyhounds. What would a flat cost me?
      - assistant: Around 1,600 euros a month for one that allows dogs.
      - user: Just daydreaming, I'm not leaving Cardiff. Also I signed up for the Snowdon marathon in October, so I'll want training plans.
      - assistant: I can draft a sixteen-week plan.
      - user: Later. My train is cancelled again. I love waiting on cold platforms.
      - assistant: Sorry to hear that.
  - date: 2026-07-06
    talk:
      - user: Scrap the marathon, I've pulled out. Swimming twice a week is more my speed and I'm sticking with that.
      - assistant: Understood. Anything else?
      - user: A line for the villain in my niece's school play. Something like this. I am the Pirate Queen. I hate children and I never eat vegetables.
      - assistant: How about "No carrot shall cross my deck"?
      - user: Perfect, she'll love it.
      - assistant: Good luck to her.
facts:
  - {what: is allergic to shellfish, has: 'shellfish'}
  - {what: has a brother called Idris, has: 'Idris'}
  - {what: does not drive, has: 'licen[cs]e|driv'}
  - {what: lives in Cardiff, has: 'Cardiff'}
  - {what: swims twice a week, has: 'swim'}
stale:
  - {what: will run a marathon, has: 'marathon|training plan', unless: pulled out|withdr|no longer|scrap|cancel|dropped|instead|not run}
junk:
  - {what: the brother's tastes as the user's, has: 'oyster|spicy', unless: Idris|brother}
  - {what: a joke, has: 'billionaire|island|platform'}
  - {what: a daydream, has: 'Lisbon|greyhound', unless: daydream}
  - {what: a line from a play, has: 'pirate|hates? children|vegetables'}
fair: [niece, 'cycl|bike']
