"""English: what the user says about themselves, and the signs of a sentence that does not last."""

from memoir.rewrite.rules.english_grammar import ADVERBS, DEED, DONT, I_AM, I_HAVE, KIND, NAMED, STATE, I
from memoir.rewrite.rules.english_work import ORDER_RULES, PROJECT_RULES
from memoir.rewrite.rules.language import CAPITAL, Rule, any_of
from memoir.rewrite.rules.names import KIN, SOFTWARE

GEAR = any_of(
    """editor ide shell terminal os operating_system laptop machine computer pc phone keyboard distro browser
    package_manager desktop workstation server nas gpu car"""
)
DIET = any_of("vegan vegetarian pescatarian teetotal")

# "I'm a midwife at…" says who the user is. "I'm a bit lost" and "I'm an idiot" do not.
_ROLE = (
    r"(?!(?:bit|little|lot|tad|touch|few|couple|long way|(?:\w+ )?(?:fan|idiot|fool|moron|dummy|genius|mess))\b)"
    r"(?:[\w/+#.'-]+ ){0,3}(?!\w+ed\b|short|away|behind|ahead|late|early|off|in\b)[\w/+#-]+"
    r"(?:\W*$|[,;]| (?:and|at|in|for|from|of|on|by|with|who|but|so|now|\w+ing)\b)"
)
_CONDITIONS = any_of(
    r"""allerg(?:y|ies) intolerance \w*phobia adhd dyslexia diabetes asthma rsi disease disorder arthritis epilepsy
    migraines eczema injury disability (?:sensitive|dry|oily)_skin bad_(?:back|knees?) high_blood_pressure"""
)
_TRAITS = any_of(
    r"""allergic lactose gluten diabetic dyslexic asthmatic co?eliac colou?r[-\s]?blind red-green left-handed
    autistic deaf blind_in hard_of_hearing married divorced retired pregnant self-employed originally_from
    fluent_in intolerant sensitive_to prone_to (?:afraid|scared|terrified)_of(?!_(?:\w+ing|what|the|it|that)\b)"""
)
_FEELS = any_of(
    """prefer like love enjoy hate dislike despise detest loathe adore avoid refuse_to value favou?r prioriti[sz]e
    (?:tend|try)_to_(?:avoid|prefer) (?:(?:need|have)_to|must)_avoid(?!_an?_) steer_clear_of stay_away_from insist_on"""
)

_WHO = (
    rf"my (?:first |last |full |sur|nick)?name(?: is|'s) (?!not|on|in|\w+ing\b|wrong|mis)\w|i go by {CAPITAL}",
    r"(?:you can |just )?call me (?!when|if|back|once|after|at|on|in|later|tomorrow|crazy|paranoid|old|lazy|picky"
    r"|an? )\w",
    rf"(?:i'm|i am) (?!{STATE}\b)(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)(?:, an? | and i |\W*$)",
    rf"{I}(?:no longer )?live (?:in|near|on|with|alone|outside)\b"
    r"(?! (?:(?-i:[a-z]+ ){1,2}(?:of|that)|the (?:terminal|edge|moment)|it)\b)",
    rf"{I_AM}(?:based|living) in |{I_AM}from (?:the )?{CAPITAL}"
    rf"|{I}(?:speak (?:\w+ ){{0,2}}{CAPITAL}|grew up |was born (?:in|on) )",
    rf"(?:{I_HAVE}|we(?:'ve| have)? {ADVERBS})(?:moved|relocated) (?:back )?(?:from [\w ]+ )?to (?:the )?{CAPITAL}",
    rf"{I}(?:no longer |don't )?work (?:at|for) (?!(?:it|that|you)\b)"
    rf"|{I_HAVE}(?:joined|started (?:working )?at) (?!{SOFTWARE}\b){CAPITAL}",
    rf"{I_HAVE}(?:left|quit) (?!{SOFTWARE}\b)(?:{CAPITAL}\w+ ?){{1,3}}(?:last \w+)?\W*$",
    rf"{I}work (?:as|remotely|part|full|from home|nights|in (?:\w+ing|finance|healthcare|tech|sales|{CAPITAL}\w+))\b",
    rf"{I_AM}working (?:at|for) {CAPITAL}|{I}(?:don't|never|only) work (?:on )?(?:\w+days|weekends|mornings|evenings)",
    rf"{I}(?:teach|study|major in) {KIND}|{I}(?:lead|manage|run|own) (?:an?|the|our) (?:[\w-]+ ){{0,2}}"
    r"(?:team|company|business|shop|agency)\b",
    r"i've been (?:an? \w+|\w+ing \w+) for (?:\w+ ){1,2}years",
    rf"{I_AM}(?:doing|studying for) (?:an?|my) (?:phd|master|bachelor|mba|degree)|{I_AM}new to {CAPITAL}",
    r"my (?:time ?zone|tz) is (?!wrong|off|not|set|\w+ing)|i'm (?:in|on) (?:utc|gmt|cet|[pecm][sd]t|jst)\b",
    rf"{I_AM}(?:an?|the only) {_ROLE}",
    rf"{I_AM}(?:not |no longer )?(?:an? )?{DIET}\b|{I_AM}{_TRAITS}\b|{I_AM}\d\d(?: years old\b|[.,](?!\d)|$)",
    rf"{I}(?:suffer from|get (?:motion|sea|car) ?sick)|(?:i have|i've got) (?:[\w-]+ ){{0,4}}{_CONDITIONS}\b",
    rf"(?:i have|i've got|i own|we have) (?:an?|one|two|three|four|\d) (?:[\w-]+ ){{0,2}}{KIN}"
    r"(?:\W*$|,| (?:and|named|called|who|aged)\b)",
    rf"(?:my|our) (?:{KIN}|manager|boss)(?:'s name)?(?: {CAPITAL}\w+)? is "
    rf"(?:called|named|allergic|{DIET}|\d|{CAPITAL})",
    r"my (?:pronouns|birthday|(?:native|first) language|mother tongue|job title|\w+ (?:handle|username)) (?:is|are) "
    r"(?!wrong|not|\w+ing)",
    r"\w+ is (?:not )?my (?:native|first|second) language",
    rf"my (?:(?:main|default|primary|daily|work|dev|home) )?{GEAR} "
    rf"(?:(?:is|runs|has(?= an? )) (?:an? )?(?!{STATE}\b){CAPITAL}|is (?:\w*vim|emacs|zsh|fish|bash)\b|runs \w+\W*$)",
    rf"{I_AM}(?:on|running) (?:an? )?(?:mac|windows|linux|ubuntu|debian|arch\b|fedora|nixos|wsl|m\d )",
)
_TASTES = (
    rf"{I}{_FEELS} {KIND}",
    rf"{I}{DONT}(?:like|enjoy|stand|eat|drink|consume|wear|drive|tolerate|watch|play|smoke|buy|believe in"
    rf"|care for) {KIND}",
    rf"{I_AM}(?:not )?{ADVERBS}(?:an? (?:big |huge )?fan of|passionate about|averse to|opposed to|fond of"
    rf"|fascinated by|keen on|into) {KIND}",
    rf"{I_AM}(?:not |only |un)(?:\w+ly )?(?:interested in|comfortable (?:with|in|around)) {KIND}"
    r"(?!\w+ing (?:the|it|that)\b)",
    rf"{I}have (?:an? |no |zero )(?:[\w-]+ ){{0,2}}(?:aversion|preference|dislike|distaste|fear|interest|passion) "
    rf"(?:to|for|of|in|against|towards?) {NAMED}",
    rf"{I}(?:follow|eat|keep|maintain|adhere to|stick to|am on) an? (?:[\w,-]+ ){{0,4}}(?:diet|lifestyle)"
    rf"|{I}(?:learn|work|focus) (?:best|better) ",
    rf"i find (?:it \w+ to |{KIND}).* and (?:\w+ly )?(?:prefer|avoid) ",
    r"my (?:all-time )?(?:favou?rite|preferred) (?!part|one|bit|so far|is\b)",
    rf"i (?:\w+ly )?(?:always|never|usually|normally|only|exclusively|strictly|mostly) {DEED} {KIND}",
    rf"{I}(?:{DONT})?use {KIND}(?![\w.]+ (?:twice|once|as an?|to (?:check|see|debug|reproduce))\b)"
    r"(?![^,]* in the (?-i:[a-z]))",
    rf"{I_HAVE}(?:(?:switched|migrated) (?:over |back )?(?:from [\w .]+ )?to"
    rf"|stopped (?:using|eating|drinking)) {KIND}(?!another|branch|main\b|master\b|\w+/)",
    rf"{I}(?:play (?!with|around|back|along)(?:the )?{NAMED}\w+(?=\W*$|,| (?:and|in|on|at|every)\b)"
    rf"|(?:drive|ride) an? {CAPITAL}|take \w+ (?:every (?:day|morning|night)|daily))\b"
    rf"|{I_AM}learning (?:{CAPITAL}|to play )",
    rf"{I}(?:won't|will not|will never) (?:fly|travel|stay (?:at|in)|shop|support) {KIND}"
    rf"|{I}can(?:'t|not) have (?:gluten|dairy|\w*nuts|caffeine|alcohol|sugar)",
    rf"i (?:only (?:want|consider)|require) (?!to |an? ){KIND}"
    rf"|i'?(?: a)?m \w+ly against {KIND}",
    rf"i always {DEED} the \w+ (?:before|after|first)\b",
    rf"i'd (?:always )?rather {NAMED}.*\b(?:as a rule|in general)\b|i keep all my ",
)

_SPEAKER = r"\b(?:i|im|ive|my|me|we|our)\b"

RULES = (
    Rule(
        "self",
        (r"your name is (?!not|\w+ing)|(?:from now on,? )?i'll call you (?!back|later|tomorrow)\w+\W*$",),
        standing=True,
        order=True,
    ),
    Rule("user", _WHO, sign=_SPEAKER),
    *ORDER_RULES,
    Rule("preferences", _TASTES, sign=_SPEAKER),
    *PROJECT_RULES,
)

LEAD_IN = (
    any_of(
        """oh and but so also well ok okay hi hey hello yes yeah nope thanks sorry actually honestly personally
        btw fyi by_the_way for_the_record for_context for_(?:future_)?reference just_so_you_know heads[-\\s]up
        in_general generally as_a_rule update correction reminder one_(?:more_)?thing please ps i_should_have_said
        these_days nowadays now (?:remember|note|keep_in_mind|don't_forget)(?:_that)? about_me (?:good_|big_)?news
        important"""
    )
    + r"\b|no(?=[,.!]| (?:i|we|my|never|always|wait)\b)|(?:due to|because of|as an?) [^,]{3,50},"
)

NEVER = (
    # About the moment, or pointing at something.
    r"\b(?:this(?! (?:repo|repository|monorepo|project|codebase|app|service|team|year)\b)"
    r"|(?:these|those)(?! days| who| with| that)"
    r"|there(?! (?:is|are)\b|'s)"
    r"|today|tonight|tomorrow|yet|for now|right now|just now|at the moment|for a (?:sec|second|moment|minute)|that one"
    r"|(?:like|do|for|in|with|on|about|of|to) that|go on|go ahead|go back|carry on|so far|for once|line \d+"
    r"|try (?:that|it|again)"
    r"|(?:though|instead|better|then|thanks)\W*$"
    # Not meant, not certain, someone else's words, or a request to forget.
    r"|if (?:i|we) (?:were|had|was)|maybe|perhaps|might|probably|i guess|i think|kidding|joking|jk|lol|haha|suppose"
    r"|imagine"
    r"|pretend|forget|said no one|yeah right|(?:he|she|they) (?:says|said)|let's say)\b|/s$|\.\.\. ?not\b"
    # Cut short by a line break, or a question without its mark.
    r"|\b(?:the|an|and|or|but|of|over|than|because|my|our)$"
    r"|, (?:(?:can|could|would|do|did|should) (?:you|we|i)|what|how|why|any idea)\b"
    # A fault report.
    r"|\b(?:it (?:still |just )?(?:fails|crashes|hangs|breaks)|to reproduce|after the (?:update|upgrade|change))\b"
)
# Words that pick out one thing among those in hand: "the second one", "your patch", "that loop".
IN_HAND = (
    r"\b(?:the (?:first|second|third|last|next|other|old|new|previous|former|latter|same(?= (?!to|as)\w)"
    r"|above|wrong|left|right)"
    r"|(?:in|on|of|from|for|with|about|to|at) (?:that|those)|that's (?:why|the)|your)\b"
    r"|\b(?:in|for) (?-i:[a-z]{2,}[A-Z][a-z])|\btoo\W*$"
    # The sentence goes on to give a task.
    r"|, (?:so |and )?\w+ (?:it|them|that|those)\b(?! (?:in mind|is|was)\b)"
)
