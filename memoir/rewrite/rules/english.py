"""English: the sentences to keep."""

from memoir.rewrite.rules.language import CAPITAL, Rule, any_of
from memoir.rewrite.rules.names import SOFTWARE

ADVERBS = r"(?:(?:\w{2,}ly|always|also|still|now|just|much|very|often|kind of|do) ){0,3}"
I = rf"i {ADVERBS}"  # noqa: E741
I_AM = rf"(?:i'?m|i am) {ADVERBS}"
I_HAVE = rf"(?:i'?ve|i have|i) {ADVERBS}"
WE = rf"we {ADVERBS}"
DONT = rf"(?:don'?t|do not|can'?t|cannot|won'?t|will not|no longer|never) {ADVERBS}"
GEAR = any_of(
    """editor ide shell terminal os operating_system laptop machine computer pc phone keyboard distro browser
    package_manager desktop workstation server nas gpu car"""
)
DIET = any_of("vegan vegetarian pescatarian teetotal")

_POINTERS = any_of(
    """that this it its these those them your you him her his their how what where both either neither option version
    plan approach variant mine yours so one ones when up out all_the any_of any_more anymore i [bc] same more
    less having_to being_able seeing hearing"""
)
# What follows must name something, and not point at the thing in hand.
_NAMED = (
    rf"(?=\S)(?!(?:to|a)\W*$|a (?:over|to|better|more|lot)\b|{_POINTERS}\b(?!-)|\d+ of"
    r"|(?:not )?to \w+ (?:it|the|that|them|you|your)\b|(?:not )?to (?:see|wait|hear|say)\b)"
)
# Nor may it be "the" something, unless that is a kind: "the taste of liquorice", "the Beatles".
_KIND = rf"{_NAMED}(?!the (?!(?:taste|smell|feel|sound|texture|use) of (?!the|this|that|it|your)|{CAPITAL}\w+s\b))"

_ROLES = any_of(
    r"""developer dev engineer programmer designer student teacher professor researcher analyst manager doctor
    nurse lawyer writer founder freelancer consultant architect contractor maintainer admin sysadmin sre cto ceo pm
    lead parent father mother dad mom mum grandmother grandfather vegan beginner speaker person owl learner woman
    man editor tester author chef cook pilot farmer driver translator photographer accountant lecturer postdoc
    director owner runner paramedic midwife mechanic carpenter plumber officer surgeon vet introvert extrovert
    \w{3,}ist \w{3,}ian"""
)
_KIN = any_of(
    """wife husband partner spouse sons? daughters? kids? child children twins girlfriend boyfriend dogs? cats? puppy
    kitten rabbits? parrot brothers? sisters? mother father mum mom dad"""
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
_ACTS = any_of(
    """use run write add put keep ask check commit push merge squash rebase deploy release tag test lint format
    answer reply respond explain show include mention suggest recommend call name prefix sort store log delete
    remove edit touch modify change update create open install import pin sign review document cite quote translate
    give send share prefer avoid follow indent wrap start end make set confirm warn tell address refer book
    schedule hard-?code apologi[sz]e force[-\\s]?push mock skip disable print assume speak spell list provide
    validate amend overwrite reset"""
)
_HABITS = any_of(
    f"""{_ACTS} eat drink wear buy shop cook travel fly drive walk cycle work code read watch play
    choose opt study exercise train stay"""
)
_PEP_TALK = (
    r"(?!give up|keep (?:going|smiling|fighting|pushing|dreaming|the faith|up|on|your (?:head|chin))|run out"
    r"|follow your|make me|change\W*$)"
)
_ORDER = rf"{_PEP_TALK}{_ACTS}\b"
_FEELS = any_of(
    """prefer like love enjoy hate dislike despise detest loathe adore avoid refuse_to value favou?r prioriti[sz]e
    (?:tend|try)_to_(?:avoid|prefer) (?:(?:need|have)_to|must)_avoid(?!_an?_) steer_clear_of stay_away_from insist_on"""
)
_PASTIMES = any_of(
    "piano guitar bass drums violin viola cello flute clarinet saxophone trumpet chess tennis football soccer golf"
)
_OFFERS = any_of(
    "food meals options products brands restaurants hotels accommodations? flights clothes clothing vehicles"
)
_PRODUCTS = any_of(
    """app tool service library game platform site website cli startup product compiler bot tracker framework plugin
    extension engine novel book called named"""
)
_EVERYWHERE = (
    r"(?:in|for|across) (?:all|any|every)(?: of)? (?:my|our) (?:\w+ )?\w+|in everything you \w+|from now on"
    r"|going forward"
    r"|in (?:all|every) (?:future )?(?:repl|answer|response|conversation|session|project)\w*|with me|, always"
)

_STATES = any_of(
    r"""sorry ready done back here fine good ok okay sure lost stuck late down up red green slow dead broken
    \w{2,}ing \w{3,}ed"""
)

_WHO = (
    rf"my (?:first |last |full |sur|nick)?name(?: is|'s) (?!not|on|in|\w+ing\b|wrong|mis)\w|i go by {CAPITAL}",
    r"(?:you can |just )?call me (?!when|if|back|once|after|at|on|in|later|tomorrow|crazy|paranoid|old|lazy|picky"
    r"|an? )\w",
    rf"(?:i'm|i am) (?!{_STATES}\b)(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)(?:, an? | and i |\W*$)",
    rf"{I}(?:no longer )?live (?:in|near|on|with|alone|outside)\b"
    r"(?! (?:fear|hope|denial|constant|the (?:terminal|edge|moment)|it)\b)",
    rf"{I_AM}(?:based|living) in |{I_AM}from (?:the )?{CAPITAL}"
    rf"|{I}(?:speak (?:\w+ ){{0,2}}{CAPITAL}|grew up |was born (?:in|on) )",
    rf"(?:{I_HAVE}|we(?:'ve| have)? {ADVERBS})(?:moved|relocated) (?:back )?(?:from [\w ]+ )?to (?:the )?{CAPITAL}",
    rf"{I}(?:no longer |don't )?work (?:at|for) (?!(?:it|that|you)\b)"
    rf"|{I_HAVE}(?:joined|started (?:working )?at) (?!{SOFTWARE}\b){CAPITAL}",
    rf"{I_HAVE}(?:left|quit) (?!{SOFTWARE}\b)(?:{CAPITAL}\w+ ?){{1,3}}(?:last \w+)?\W*$",
    rf"{I}work (?:as|remotely|part|full|from home|nights|in (?:\w+ing|finance|healthcare|tech|sales|{CAPITAL}\w+))\b",
    rf"{I_AM}working (?:at|for) {CAPITAL}|{I}(?:don't|never|only) work (?:on )?(?:\w+days|weekends|mornings|evenings)",
    rf"{I}(?:teach|study|major in) {_KIND}|{I}(?:lead|manage|run|own) (?:an?|the|our) (?:[\w-]+ ){{0,2}}"
    r"(?:team|company|business|shop|agency)\b",
    r"i've been (?:an? \w+|\w+ing \w+) for (?:\w+ ){1,2}years",
    rf"{I_AM}(?:doing|studying for) (?:an?|my) (?:phd|master|bachelor|mba|degree)|{I_AM}new to {CAPITAL}",
    r"my (?:time ?zone|tz) is (?!wrong|off|not|set|\w+ing)|i'm (?:in|on) (?:utc|gmt|cet|[pecm][sd]t|jst)\b",
    rf"{I_AM}(?:an?|the only) (?!bit|little|lot)(?:[\w/+#.-]+ ){{0,3}}{_ROLES}\b(?! (?:short|away|behind))",
    rf"{I_AM}(?:not |no longer )?(?:an? )?{DIET}\b|{I_AM}{_TRAITS}\b|{I_AM}\d\d(?: years old\b|[.,](?!\d)|$)",
    rf"{I}(?:suffer from|get (?:motion|sea|car) ?sick)|(?:i have|i've got) (?:[\w-]+ ){{0,4}}{_CONDITIONS}\b",
    rf"(?:i have|i've got|i own|we have) (?:an?|one|two|three|four|\d) (?:[\w-]+ ){{0,2}}{_KIN}"
    r"(?:\W*$|,| (?:and|named|called|who|aged)\b)",
    rf"my (?:{_KIN}|manager|boss)(?:'s name)?(?: {CAPITAL}\w+)? is (?:called|named|allergic|{DIET}|\d|{CAPITAL})",
    r"my (?:pronouns|birthday|(?:native|first) language|mother tongue|job title|\w+ (?:handle|username)) (?:is|are) "
    r"(?!wrong|not|\w+ing)",
    r"\w+ is (?:not )?my (?:native|first|second) language",
    rf"my (?:(?:main|default|primary|daily|work|dev|home) )?{GEAR} "
    rf"(?:(?:is|runs|has(?= an? )) (?:an? )?(?!{_STATES}\b){CAPITAL}|is (?:\w*vim|emacs|zsh|fish|bash)\b|runs \w+\W*$)",
    rf"{I_AM}(?:on|running) (?:an? )?(?:mac|windows|linux|ubuntu|debian|arch\b|fedora|nixos|wsl|m\d )",
)
_TASTES = (
    rf"{I}{_FEELS} {_KIND}",
    rf"{I}{DONT}(?:like|enjoy|stand|eat|drink|consume|wear|drive|tolerate|watch|play|smoke|buy|believe in"
    rf"|care for) {_KIND}",
    rf"{I_AM}(?:not )?{ADVERBS}(?:an? (?:big |huge )?fan of|passionate about|averse to|opposed to|fond of"
    rf"|fascinated by|keen on|into) {_KIND}",
    rf"{I_AM}(?:not |only |un)(?:\w+ly )?(?:interested in|comfortable (?:with|in|around)) {_KIND}"
    r"(?!\w+ing (?:the|it|that)\b)",
    rf"{I}have (?:an? |no |zero )(?:[\w-]+ ){{0,2}}(?:aversion|preference|dislike|distaste|fear|interest|passion) "
    rf"(?:to|for|of|in|against|towards?) {_NAMED}",
    rf"{I}(?:follow|eat|keep|maintain|adhere to|stick to|am on) an? (?:[\w,-]+ ){{0,4}}(?:diet|lifestyle)"
    rf"|{I}(?:learn|work|focus) (?:best|better) ",
    rf"i find (?:it \w+ to |{_KIND}).* and (?:\w+ly )?(?:prefer|avoid) ",
    r"my (?:all-time )?(?:favou?rite|preferred) (?!part|one|bit|so far|is\b)",
    rf"i (?:\w+ly )?(?:always|never|usually|normally|only|exclusively|strictly|mostly) {_HABITS} {_KIND}",
    rf"{I}(?:{DONT})?use {_KIND}(?![\w.]+ (?:twice|once|to (?:check|see|debug|reproduce))\b)",
    rf"{I_HAVE}(?:(?:switched|migrated) (?:over |back )?(?:from [\w .]+ )?to"
    rf"|stopped (?:using|eating|drinking)) {_KIND}(?!another|branch|main\b|master\b|\w+/)",
    rf"{I}(?:play (?:the )?{_PASTIMES}|(?:drive|ride) an? {CAPITAL}|take \w+ (?:every (?:day|morning|night)|daily))\b"
    rf"|{I_AM}learning (?:{CAPITAL}|to play )",
    rf"{I}(?:won't|will not|will never) (?:fly|travel|stay (?:at|in)|shop|support) {_KIND}"
    rf"|{I}can(?:'t|not) have (?:gluten|dairy|\w*nuts|caffeine|alcohol|sugar)",
    rf"i (?:only (?:want|consider)|require) (?!to |an? |the )(?:[\w-]+ ){{0,3}}{_OFFERS}\b"
    rf"|i'?(?: a)?m \w+ly against {_KIND}",
    rf"i'd (?:always )?rather {_NAMED}.*\b(?:as a rule|in general)\b|i keep all my ",
)
_STANDING = (
    r"(?:from now on|going forward|in (?:the )?future(?=,| please| always| don't| never))[ ,]+"
    r"(?!i'll|it\b|we (?:can|could|may)|do (?:that|it|so)\b)\w+ \w",
    rf"(?:you (?:should|must) |i want you to )?(?:always|never|don't ever|do not ever) (?:ever )?{_ORDER} "
    r"(?!(?:that|it|this|those|these|them|the \w+ one)\b)\S",
    r"(?:whenever|every time|any time) you (?!\w+ (?:it|that|this)\b)[^,]+, (?:please |always )?" + _ORDER,
    rf"(?:don't |do not |stop )?{_ORDER} (?!that\b|it\b|this\b).*(?:{_EVERYWHERE})\W*$",
    r"(?:\w+ ){1,3}(?:should|must) (?:always |never )?be .*\b(?:in everything|from now on|going forward)\b",
    rf"i (?:want|need|would like) {_KIND}.* (?:from now on|going forward)\W*$",
    rf"i always {_HABITS} the \w+ (?:before|after|first)\b",
)
_WORK = (
    rf"(?:{I_AM}|we're |we are )(?:building|developing|making|writing|working on) (?:an? |my own )(?!quick|test)"
    rf"(?:(?!the |to )[\w-]+ ){{0,4}}{_PRODUCTS}\b",
    rf"(?:{I_AM}|we're |we are )(?:building|developing|working on) (?-i:[A-Z][a-z]+)\w*(?:, an? |\W*$)"
    rf"|{I}maintain (?:an? |{CAPITAL})",
    r"(?:my|our|the) (?:main |side |current )?(?:project|product|app|startup|company) is "
    r"(?:called|named|written in|built (?:with|on))\b",
    r"(?:my|our) (?:main |side |current )?(?:project|product|app|startup|company) is an? (?!mess|bit|little|lot)",
    r"our (?:\w+ )?(?:stack|back-?end|front-?end|database|ci|api|team|company|codebase|app) "
    rf"(?:is (?:written in|built|hosted|based|(?!{_STATES}\b){CAPITAL})|(?:uses|follows|runs on) {_KIND})",
    r"our (?:\w+ )?(?:policy|style guide|convention) (?:is|says|forbids|requires|bans) ",
    r"all (?:of )?(?:our|my) \w+ (?:are|is) (?:written|stored|hosted|kept|deployed) ",
    rf"{WE}(?:{DONT})?(?:use|follow|(?:deploy|release|ship|host)(?: everything)? (?:to|on|with|every)) {_KIND}"
    r"(?!an? |\W|\w+ (?:twice|once|for both)\b)",
    r"we (?:always|never) (?:squash|rebase|deploy|release|ship|merge|commit|push|force|review|write|store|work)\b"
    r"(?! (?:the|that|it|to the)\b)",
    rf"we(?:'ve| have)? (?:moved|switched|migrated) from {CAPITAL}[\w .]+ to {CAPITAL}|we're an? \w+ shop\b",
    rf"we(?:'re| are) on {CAPITAL}[a-z.]{{3,}} \d|we (?:have to|must|only) support {CAPITAL}",
)
_CONVENTIONS = (
    r"in (?:this|our) (?:repo|repository|project|codebase|team),? "
    r"(?:every \w+ must|all \w+ must|we (?:always|never|use)|always|never) ",
)
_DECISIONS = (
    rf"(?:we|i)(?:'ve| have)? {ADVERBS}(?:decided (?:on|against)|settled on|standardi[sz]ed on) {_KIND}",
    rf"we(?:'ve| have)? {ADVERBS}decided (?:not )?to (?!wait|try|look|check|leave|skip|\w+ (?:it|that|them)\b)\w+ \w",
    rf"i(?:'ve| have)? decided to (?:use|adopt|go with|stay with|stick with) {_KIND}",
)

RULES = (
    Rule(
        "self",
        (r"your name is (?!not|\w+ing)|(?:from now on,? )?i'll call you (?!back|later|tomorrow)\w+\W*$",),
        standing=True,
    ),
    Rule("user", _WHO),
    Rule("projects", _CONVENTIONS, standing=True),
    Rule("preferences", _STANDING, standing=True),
    Rule("preferences", _TASTES),
    Rule("projects", _WORK),
    Rule("decisions", _DECISIONS),
)

LEAD_IN = (
    any_of(
        """oh and but so also well ok okay hi hey hello yes yeah no nope thanks sorry actually honestly personally
        btw fyi by_the_way for_the_record for_context for_(?:future_)?reference just_so_you_know heads[-\\s]up
        in_general generally as_a_rule update correction reminder one_(?:more_)?thing please ps i_should_have_said
        these_days nowadays now (?:remember|note|keep_in_mind|don't_forget)(?:_that)? about_me (?:good_|big_)?news
        important"""
    )
    + r"\b|(?:due to|because of|as an?) [^,]{3,50},"
)

ASKED = (
    r"(?:(?:also|and|please)\W+)*(?:remember|for future reference)(?: that|[:,])? (?:i|i'm|my|we|our) "
    r"(?!\w+ed\b|said|told|still|need to|have to)"
)

NEVER = (
    # About the moment, or pointing at something.
    r"\b(?:this(?! (?:repo|repository|project|codebase|team|year)\b)|(?:these|those)(?! days| who| with| that)|here"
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
IN_HAND = (
    r"\b(?:the (?:first|second|third|last|other|old|new|previous|former|latter|same|above|diff|pr|patch|bug|error"
    r"|tests?|file"
    r"|function|loop|branch|button|icon|logo|title|label|modal|footer|sidebar|chart|header|handler|output|query"
    r"|template|variable|fix)|(?:that|your) (?:version|idea|approach"
    r"|suggestion|fix|change|plan|file|function|test|line|branch|loop)|that's (?:why|the)|placeholder|your)\b"
    r"|\b(?:in|for) (?-i:[a-z]{2,}[A-Z][a-z])|\btoo\W*$"
)
