"""English: what the user says about themselves and their work, and what such a sentence claims.

Most lists here are closed classes of words, such as pronouns and irregular verbs. Those of nouns are signs that a
sentence is about the user, so a noun that they lack only keeps a sentence where it was said.
"""

from memoir.rules import language as about
from memoir.rules.language import CAPITAL, KIN, OWN_TOOL, SOFTWARE, Rule, Sense, any_of

ADVERBS = r"(?:(?:(?!apply|rely|reply|supply)\w{2,}ly|always|also|still|now|just|much|very|often|kind of|do) ){0,3}"
I = rf"i {ADVERBS}"  # noqa: E741
I_AM = rf"(?:i'?m|i am) {ADVERBS}"
I_HAVE = rf"(?:i'?ve|i have|i) {ADVERBS}"
WE = rf"we (?:all )?{ADVERBS}"
DONT = rf"(?:don'?t|do not|can'?t|cannot|won'?t|will not|no longer|never) {ADVERBS}"

_POINTERS = any_of(
    """that this it its these those them your you him her his their how what where both either neither option version
    plan approach variant mine yours so one ones when up out all_the any_of any_more anymore i [bc] same more
    less having_to being_able seeing hearing"""
)
# What follows must name something, and not point at the thing in hand.
NAMED = (
    rf"(?=\S)(?!(?:to|a)\W*$|a (?:over|to|better|more|lot)\b|{_POINTERS}\b(?!-)|\d+ of"
    r"|(?:not )?to \w+ (?:it|the|that|them|you|your)\b|(?:not )?to (?:see|wait|hear|say)\b)"
)
# Nor may it be "the" something, unless that is a kind: "the taste of liquorice", "the Beatles".
KIND = rf"{NAMED}(?!the (?!(?:taste|smell|feel|sound|texture|use) of (?!the|this|that|it|your)|{CAPITAL}\w+s\b))"

_FUNCTION_WORDS = any_of(
    """a an the this that these those my our your his her its their i we you he she it they me us them there here
    some any no not all each both one two three and or but so if as than when while because at by for from in into of
    on onto to with without about after before over under up down out off again too very just only right ever once
    am is are was were be been has had does did can could will would shall should may might must"""
)
_IRREGULAR_PAST = any_of(
    """ate became began bought broke broken brought built came caught chose done drew drove fell felt forgot found
    gave given gone got grew heard held kept knew known left lost made meant met paid ran said sat saw seen sent spent
    spoke stood stuck taken taught thought threw told took understood went woke won worn written wrote"""
)
# What something always is: "always null", "always good to see you".
_ADJECTIVES = any_of(
    r"""null nil none undefined nan true false zero empty blank same wrong slow late good great nice fun glad happy
    best better worth ready welcome \w{3,}(?:ful|ous|less)"""
)
# A verb in its plain form, as in an order or after "we". It is known by what it is not.
VERB = (
    rf"(?!(?:{_FUNCTION_WORDS}|{_IRREGULAR_PAST}|{_ADJECTIVES})\b(?!-))"
    r"(?:[a-z]+-)?(?:(?![a-z]+(?:[^su\W]s|[^e\W]ed|[a-z]{2}ing|[^pf\W]ly)\b)[a-z]{2,}|rely|embed|bring|alias)(?![\w'])"
)
# A verb for something that one chooses to do, and not for what happens to one or goes on in one's head.
DEED = (
    r"(?!(?:get|see|hit|have|need|want|seem|end|forget|know|think|wonder|find|feel|lose|miss|mix|fail|notice|hear"
    rf"|reach|receive|understand|remember|say|mean|guess|hope|wish|agree|do|come|go|love|like|live|run into)\b){VERB}"
)
# A word for how something is at the moment: "I'm Sorry", "our API is DOWN".
STATE = any_of(
    r"""sorry ready done back here fine good ok okay sure lost stuck late down up red green slow dead broken wrong
    \w{2,}ing \w{3,}ed"""
)

_TIME = (
    r"now|nowadays|these days|any ?more|recently|yesterday|again|at all|(?:a|an|\w+) (?:day|week|month|year)s? ago"
    r"|(?:last|this) \w+|(?:in|since) (?:the )?"
    r"(?:\d{4}|spring|summer|autumn|fall|winter|january|february|march|april|may"
    r"|june|july|august|september|october|november|december)"
)
FILLER = rf"\b(?:{_TIME}|actually|by the way|btw|a lot|very much)\b"

_LINKS = "and or but so because since as with who which where while when if unless except not over than instead rather"
_WORD = r"[\w'+#/&-]+(?:[.:][\w]+)*"

_CODEBASE = any_of("repo repository monorepo project code_?base workspace package library crate app service")
THIS_PROJECT = (
    rf"\b(?:in|for|on|within|across|throughout) (?:(?:this|our) (?:whole |entire )?{_CODEBASE}"
    r"|the (?:repo|repository|project|codebase))\b(?!['-]| (?:root|file|folder|directory|settings)\b)|\baround here\b"
)
NAMES_PROJECT = rf"\bthis {_CODEBASE}\b"
HERE = r"\bhere\b(?!'s| (?:is|are)\b)"
EVERY_PROJECT = (
    r"\b(?:in|for|across|on) (?:all|any|every)(?: of)? (?:my |our |the )?(?:\w+ )?(?:repo|project|codebase)\w*"
    r"|\bacross (?:repo|project)\w*|\bnot (?:just|only) (?:here|(?:in|for) this)\b"
    r"|\b(?:here|this \w+),? (?:and|or|not|nor) (?:(?:any|every|else)where|(?:in )?(?:any|every|all) other)"
)

_LIVING = any_of(
    "eat drink wear smoke sleep cook play read travel fly drive cycle exercise watch listen buy live speak"
)
# "I always deploy from the release branch" and "I use Postgres" may hold in one repository only. "I use zsh" does not.
_WORK_HABIT = (
    rf"(?!.* {OWN_TOOL}(?: now| these days)?(?:,|\W*$))(?:'ve| have)? {ADVERBS}(?:{DONT})?"
    r"(?:(?:us(?:e|es|ing)|switched|migrated|stopped using|wants?|needs?|expects?|keeps?)\b"
    rf"|(?<=ys |er |ly )(?!{ADVERBS}(?:{_LIVING}|prefer|like|love|hate|enjoy|avoid|dislike)s?\b))"
)
_WORK_SCOPE = (
    rf".*\b(?:for|in|on|from|with) (?:(?:the|our|this) (?:[\w-]+ ){{0,2}}(?:{_CODEBASE}|branch|api|server|tests?)"
    r"|this (?:client|customer|ticket|issue|task|sprint)|staging|prod)\b"
)
# "My daughter" is the user's wherever they work. "My branch" and "my test account" are not.
_OF_A_LIFE = any_of(
    r"""(?:sur|nick)?name pronouns age birthday anniversary wedding family parents? grand\w+ aunt uncle cousin niece
    nephew fianc\w+ baby friends? neighbou?rs? roommate pets? boss manager employer company job(?=_is_(?:as|at)\b)
    job_title profession degree doctor dentist therapist health blood_type allerg(?:y|ies)(?:_to_\w+)? medications? diet
    eyesight hearing height shoe_size hobb(?:y|ies) home(?:town)? house flat apartment home_address city country
    nationality office desk badge passport commute time_?zone (?:working|work|office)_hours days?_off vacation
    holidays? e-?mail(?:_address)? phone(?:_number)? (?:native|first|second)_language mother_tongue english editor ide
    shell terminal os laptop computer keyboard monitor dotfiles car bike (?:github|gitlab)_(?:handle|username)"""
)
_WHICH = any_of("own first last full middle best older younger oldest eldest youngest little big main personal work")
# The noun must end the subject, which it does not in "my child process" or "my email on staging".
_MY_LIFE = (
    rf"my (?:favou?rite\b|(?:{_WHICH} )?(?:{KIN}|{_OF_A_LIFE})(?:'s\b|,|(?: (?-i:[A-Z][a-z]+))? {ADVERBS}"
    r"(?:is|are|was|were|have|and|can|will|never|\w+n'?t|[a-z]+[^s\W]s(?! are\b))\b))"
)

_TONGUE = any_of(
    """english chinese mandarin cantonese japanese korean german french spanish portuguese italian dutch swedish danish
    norwegian finnish icelandic polish czech slovak slovenian croatian serbian bulgarian romanian hungarian greek
    turkish russian ukrainian estonian latvian lithuanian catalan welsh irish arabic hebrew persian farsi hindi urdu
    bengali tamil telugu thai vietnamese indonesian malay tagalog swahili"""
)
_TONE = any_of(
    """short brief concise succinct terse blunt direct honest frank polite formal informal casual friendly verbose
    plain simple clear thorough"""
)
# How one talks to a person, and not how a server answers.
_STYLE = (
    rf"(?:(?:british|american|simplified|traditional|brazilian|swiss) )?{_TONGUE}|{_TONE}(?:ly|er)?|simply|emojis?"
    r"|bullet(?:s| points?| lists?)|prose|sentences?|paragraphs?|step[ -]by[ -]step|jargon|preambles?|filler|flattery"
    r"|examples?|analog(?:y|ies)|tl;?dr|trade-?offs|the point"
)
_AROUND_STYLE = any_of(
    """in with without using to and or not a an one two three few more less under at most very as possible only
    always please first full things concepts words terms language tone way from_now_on going_forward"""
)
_CLAUSE_END = (
    r"(?=\s*(?:[,;:.!(—–]|- |$)| (?:even|unless|when(?:ever)?|if|because|since)\b[\w ]{0,8} (?:i|you)\b"
    r"| (?:and|but) (?:keep|be|use|write|skip|always|never|don't)\b| from now on)"
)
_IN_A_STYLE = rf"(?: {_AROUND_STYLE}){{0,6}} (?:{_STYLE})(?: (?:{_AROUND_STYLE}|{_STYLE})){{0,8}}{_CLAUSE_END}"
_ORDER_START = (
    r"(?:^|\b(?:please|on|forward|so|and|you (?:should|must)|you to) |[,;] )"
    r"(?:(?:always|never|do not|don't|ever) ){0,2}"
)
_TALK = r"(?:answer|reply|respond|speak|talk|explain)"
# Programs answer, reply and explain too. So it takes the user as the listener, the assistant's own doings as the
# matter, or a style and nothing else: "in German", but not "in German to customers".
_HOW_TO_ANSWER = (
    rf"{_ORDER_START}(?:{_TALK}(?: me\b| my questions?\b|{_IN_A_STYLE}"
    r"| in (?:my|the(?: same)?) language(?: (?:as )?(?:i|me)\b|\W*$)"
    r"| (?:like|as if) i\b| (?:what|why|how|before) you\b"
    r"| your(?:self| (?:reasoning|thinking|plans?|changes|choices))\b)"
    rf"|apologi[sz]e(?:{_CLAUSE_END}| for (?:your |mistakes))"
    rf"|be (?:more |less )?{_TONE}\b(?! (?:in|to|with) (?!your|me)))"
    r"|\b(?:with|call|address|to) me\b|\byour (?:\w+ )?(?:answers?|repl(?:y|ies)|explanations?)\b|\byour responses?\b"
    rf"|\b(?:{_TONE}(?:er)?|in(?: all| every)?) (?:answers?|explanations?){_CLAUSE_END}"
    rf"|\b(?:{_STYLE}) (?:in (?:all |every )?)?repl(?:y|ies){_CLAUSE_END}"
    rf"|\b(?:keep|all|every|write|give) (?:answers?|repl(?:y|ies)|explanations?)(?: (?:should|must) be)?{_IN_A_STYLE}"
)
# The user as the subject, also as an entry leaves it out ("Prefers tabs"), or the way in which they are answered.
OF_THE_USER = (
    rf"^(?!{_WORK_SCOPE})(?:(?:i|(?:the )?user)\b(?!.*\byou\b|{_WORK_HABIT})|{_MY_LIFE}|the assistant (?:is|goes)"
    r"|(?:does not |doesn't |never |always )?(?:prefers|(?:dis)?likes|loves|hates|enjoys|lives|speaks|eats|drinks|plays"
    r"|owns|allergic|works (?:at|as|for)|is (?:allergic|vegan|vegetarian|called|based|married))\b)"
    rf"|{_HOW_TO_ANSWER}"
)

# "Remember me" is a checkbox, and "remember when" or "remember back to" the start of a tale.
ASKED = (
    r"(?:(?:you (?:should|must|need to)|i (?:want|need) you to"
    r"|(?:can|could) you(?=.* remember(?: that (?:i|we|my|our)\b|:))"
    r"|always|just|do|please) )*"
    r"(?:remember(?![\w(=-]| (?:me|when|back|how (?:we|i|you)|what|where|the time|last|earlier|yesterday)\b)"
    r"|memori[sz]e (?=that|this)|for future reference|make a note (?=that))"
    r"(?: (?:this|that|these|the following)(?: \w+)?(?=\W*$|:))?[\s,:;.!—–-]*"
)

_PEP_TALK = (
    r"(?!(?:mind|get|hit|see)\b|give up|quit|say never|run out|make me|change\W*$|(?:stop|stay|keep) \w+\W*$"
    r"|keep (?:the faith|up|on)\b"
    r"|.*\b(?:yourself|your (?:head|chin|heart|dreams?|passions?))\b|forget|believe|lose|underestimate)"
)
_ORDER = rf"{_PEP_TALK}(?:{VERB}|be (?!there|here|an? ))"
_OBJECT = r" ?(?!(?:that|it|this|those|these|them|so|the \w+ one)\b)[^\s.!]"
_YOU_MUST = r"(?:you (?:should|must|need to|have to) |i (?:want|need|'d like) you to |(?:make|be) sure (?:to|you) )?"
_ALWAYS = rf"{_YOU_MUST}(?:always|never,?|(?:don'?t|do not) ever) (?:ever )?(?:\w+ly (?={VERB} ))?{_ORDER}{_OBJECT}"
_FOR_GOOD = (
    rf"(?:{EVERY_PROJECT}|(?:in|for|across) (?:all|any|every)(?: of)? (?:my|our) (?:\w+ )?\w+|in everything you \w+"
    r"|from now on|going forward|in (?:all|every) (?:future )?(?:repl|answer|response|conversation|session)\w*"
    r"|with me|, always|, ever| ever again)"
)
_ONLY_IF_ASKED = r"(?:without (?:asking|checking with|telling|my )|unless (?:i (?:\w+ly )?(?:ask|say|tell)|asked|told))"

_ORDERS = (
    _ALWAYS,
    rf"(?:when(?:ever)?|before|after|if|for|in|on) [^,]{{2,60}}, (?:please )?{_ALWAYS}",
    rf"[^,;]{{8,90}}(?:, so|;| -) (?:please )?{_ALWAYS}",
    r"(?:from now on|going forward|in (?:the )?future(?=,| please| always| don't| never))[ ,]+"
    r"(?!i'll|it\b|we (?:can|could|may)|do (?:that|it|so)\b)\w+[ '][\w`]",
    rf"(?:whenever|every time|any time) (?:you|i (?:say|ask)) (?!\w+ (?:it|that|this)\b)[^,]+, (?:please )?{_ORDER}",
    rf"(?:don'?t |do not |no )?{_ORDER}{_OBJECT}.*{_FOR_GOOD}\W*$",
    rf"(?:don'?t|do not) {VERB} (?!that\b|it\b|this\b|them\b).*{_ONLY_IF_ASKED}",
    rf"(?:stop|quit) \w{{2,}}ing {KIND}(?!now\b|and\b|for\b)",
    r"(?:\w+ ){1,3}(?:should|must) (?:always |never )?be .*\b(?:in everything|from now on|going forward)\b",
    rf"i (?:always|never) (?:want|need|expect) (?:you to {VERB}|to see {KIND}|(?!to ){KIND})",
)
# With "in this repo" an order needs no "always". Its verb must say how to work, since "fix the lint" is a task.
_ORDERS_IF_TIED = (
    rf"(?:(?:don'?t|do not) {DEED}|avoid) (?!anything|everything){NAMED}",
    rf"(?:only )?(?:use|prefer|stick (?:to|with)|follow|keep) (?!\w+ing\W*$|.* to {VERB} (?:the|all|it)\b){NAMED}",
    r"no (?!idea|luck|changes?|errors?|.* (?:found|\w{3,}ed)\W*$)\w",
)

# "We return 404" and "we pass None" say what the code does, not how the team works.
_WE_DO = rf"{WE}(?:{DONT})?(?!(?:call|return|pass|send|throw|raise|catch|set|check|compare|loop|await)\b)"
_IS_MADE = r"(?:written in|built (?:with|on|in)|hosted (?:on|at|in)|based on|deployed (?:to|on|with|via)|called|named)"
_OURS = rf"(?:our (?!{KIN}\b)(?:[\w-]+ ){{1,2}}|this {_CODEBASE} )"
_BUILDING = r"(?:building|developing|writing|working on)"
# About the code in hand if they go on to speak of "the second one" or "your patch".
_STACK = (
    rf"{_WE_DO}(?:use|follow|prefer|target|support|(?:deploy|release|ship|host)(?: everything)?"
    rf" (?:to|on|with|via|from|every)) {KIND}(?!an? |\W|\w+ (?:twice|once|for both)\b)(?![^,]* in the (?-i:[a-z]))",
    rf"{_WE_DO}{DEED} (?:(?:{KIND}[\w-]+ )?(?:with|via|using|through) {KIND}(?!an? )"
    r"|(?:all|every|everything)\b(?! the ))",
    rf"{_WE_DO}{DEED} {KIND}(?:[\w-]+ ){{1,3}}(?:in|on|with|via|through|under|as|using) (?:{CAPITAL}|\S*/)",
    rf"{_WE_DO}{DEED} {KIND}[^,]+(?:, (?:not|never)| instead of| rather than) {KIND}",
    rf"{_OURS}(?:(?:is|are) (?:{_IS_MADE}|(?!{STATE}\b){CAPITAL})|(?:only )?(?:uses|follows|targets|requires|runs on"
    rf"|deploys (?:to|with|via)|lives? (?:in|on)) {KIND})",
    rf"(?:my|the) (?:main |side |current )?(?:project|product|app|startup|company) is {_IS_MADE}\b",
    rf"all (?:of )?(?:our|my) \w+ (?:are|is) (?!{STATE}\W*$)(?:\w+ed|written|kept|built) (?:in|on|with|as|to|under) ",
    rf"we(?:'ve| have)? (?:moved|switched|migrated) (?:from [\w .]+ to {KIND}|to {KIND}(?![\w ]*{CAPITAL})\S+ from )",
    r"we're an? \w+ shop\b",
    rf"we(?:'re| are) (?:still )?on (?!(?:line|step|page|day)\b)[a-z.]{{3,}} v?\d"
    rf"|we (?:have to|must|only|need to) support {CAPITAL}",
    rf"(?:{I_AM}|we're |we are ){_BUILDING} (?:an? |my own )(?!quick|test|fix|change|patch)"
    rf"(?:(?!the |to )[\w-]+ ){{1,4}}"
    rf"(?:called|named|for {KIND}|that \w+s|in {CAPITAL})",
    rf"(?:{I_AM}|we're |we are )(?:building|developing) (?:an? |my own )(?!quick|test|fix)",
    rf"(?:{I_AM}|we're |we are ){_BUILDING} (?-i:[A-Z][a-z]+)\w*(?:, an? |\W*$)|{I}maintain (?:an? |{CAPITAL})",
)
_SUBJECT = rf"(?!there\b|something|nothing|the\b|an?\b|we\b|my\b){NAMED}(?:[\w./-]+ ){{1,4}}?"
_CONVENTIONS = (
    rf"we (?:always|never) {DEED}(?:\W*$| {KIND}| when | the .*\b(?:before|after|when) \w+ing\b)",
    # A duty of a whole class of things: "every migration must", "ids should never".
    rf"(?:(?:all|every|each) (?:[\w./-]+ ){{1,3}}|{_SUBJECT}(?<=s )|{_OURS})"
    rf"(?:(?:must|should) (?:always|never) |must |has to )(?!happen|have\b|.* (?:it|now)\W*$)"
    rf"(?:{VERB}|be (?!an? |so |\w+ing\b|{STATE}\W*$))",
    r"(?:(?:new|house|ground|team|our|our \w+) (?:rule|convention|policy)|convention|rule)"
    r"\s*(?:[:,]| is ) ?(?:\S+ ){2}\S",
    r"our (?:\w+ )?(?:policy|style guide) (?:says|forbids|requires|bans) ",
)
_CONVENTIONS_IF_TIED = (
    rf"{_WE_DO}{DEED} {KIND}(?!an? )",
    rf"(?:the )?{_SUBJECT}(?:(?:go(?:es)?|lives?|belongs?) (?:in|under|next to|beside)|(?:must|should|uses?) "
    rf"|(?:is|are) (?:always|never|(?:stored|kept|written|named|generated|managed) "
    rf"|(?!{STATE}\b|an? |not |too |so )\w+ \w))",
)
_DECISIONS = (
    rf"(?:we|i)(?:'ve| have)? {ADVERBS}(?:decided (?:on|against)|settled on|standardi[sz]ed on) {KIND}",
    rf"we(?:'ve| have)? {ADVERBS}(?:decided|agreed) (?:not )?to (?!wait|try|look|check|leave|skip"
    r"|\w+ (?:it|that|them)\b)\w+ \w",
    rf"we (?:chose|picked|went with) {KIND}.* (?:over|instead of|rather than|because) ",
)

_ORDER_SIGN = r"always|ever|don'?t|do not|stop|quit|now on|forward|future|with me|across|\b(?:all|any)\b"

ORDER_RULES = (
    Rule("preferences", _ORDERS, standing=True, order=True, sign=_ORDER_SIGN),
    Rule("projects", _ORDERS_IF_TIED, order=True, needs_tie=True),
)
PROJECT_RULES = (
    Rule("projects", _CONVENTIONS, standing=True, sign="always|never|must|has to|rule|convention|policy|guide"),
    Rule("projects", _STACK, sign=r"\b(?:i|im|my|we|our|this|is)\b"),
    Rule("projects", _CONVENTIONS_IF_TIED, needs_tie=True),
    Rule("decisions", _DECISIONS, sign="deci|settled|standardi|agreed|chose|picked|went"),
)

# Any order about how to answer or work, with or without "always". A program's prompt is full of them.
_ANSWERING = any_of(
    """answer reply respond output return print write give provide produce emit format speak talk explain summari[sz]e
    translate include omit exclude use prefer avoid keep be act behave follow ignore assume limit start begin end wrap
    put make ensure treat stay stick skip ask cite list show say call address run"""
)
_ANSWERS = r"(?:answers?|repl(?:y|ies)|responses?|outputs?)"
INSTRUCTION = (
    rf"(?:only |just |strictly )?{_ANSWERING}\b(?! (?:is|are|was|has|have)\b|-)|(?:always|never|don'?t|do not) {VERB}"
    r"|(?:you|the assistant|the agent)(?:'re| are| is| must| should| will| shall| may| need| have to)\b"
    rf"|your (?:task|job|role|goal)\b|i(?: want| need|'d like| would like| expect) (?:you|(?:\w+ ){{0,3}}{_ANSWERS})\b"
    rf"|(?:\w+ ){{0,2}}{_ANSWERS} (?:must|should|shall|needs? to|ha(?:s|ve) to)\b"
    rf"|(?:(?:the )?user )?(?:always )?(?:wants|expects|requires) (?:\w+ ){{0,3}}{_ANSWERS}\b|no \w+(?: \w+)?(?:\W*$|,)"
)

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


def _phrase(group: str, ends: str = "") -> str:
    """Words up to one that starts something else."""
    word = rf"(?!{any_of(f'{_LINKS} {ends}')}\b|(?:{_TIME})\b){_WORD}"
    return rf"(?P<{group}>{word}(?: {word})*)"


_IT = _phrase("it")
_PLACES = "for in at on to from near"
_NAME = _phrase("it", _PLACES)
_PLACE = rf"(?!{SOFTWARE}\b){_NAME}(?:, {CAPITAL}\w\w+\W*$)?"
_LEFT = _phrase("left", _PLACES)
_SCOPE = rf"(?: (?:{_TIME}))?(?: (?:for|in|at|on|to|as|when) {_phrase('scope')})?"
_TOOL = rf"{_NAME}(?:,? (?:instead of|rather than|not) {_LEFT})?{_SCOPE}"
_WE_OR_I = rf"(?:i|we)(?:'ve| have)? {ADVERBS}"
_CLUB = r"(?!.*\b(?:club|gym|choir|group|society|team|channel|server|call|meeting|class|course|band|party|league)\b)"

READINGS = (
    Sense(about.NAME, rf"my name(?: is|'s) {_NAME}"),
    Sense(about.NICKNAME, rf"(?:you can |just )?(?:call me|i go by) {_NAME}"),
    Sense(about.ASSISTANT, rf"(?:your name is|i'll call you) {_NAME}"),
    Sense(about.HOME, rf"{I}(?:no longer|don't) live in {_PLACE}", holds=False),
    Sense(about.HOME, rf"(?:{I}live|{I_AM}(?:based|living)) in (?!an? |my )(?:the {CAPITAL}|(?!the )){_PLACE}"),
    Sense(
        about.HOME,
        rf"{_WE_OR_I}(?:moved|relocated) (?:back )?(?:from [\w ]+ )?to (?:the )?{CAPITAL}{_PLACE}"
        r"(?![\w ]* for (?!work|good|love|university|(?:an?|my) (?:new )?(?:job|studies|phd)))",
        switch=True,
        cue="live",
    ),
    Sense(about.EMPLOYER, rf"{I_HAVE}(?:(?:no longer|don't) work (?:at|for)|left|quit) {_NAME}", holds=False),
    Sense(about.EMPLOYER, rf"(?:{I}work|{I_AM}working) (?:at|for) (?!home|night|weekends|my desk|\w+ hours){_NAME}"),
    Sense(about.EMPLOYER, rf"{I_HAVE}(?:joined|started (?:working )?at) {_CLUB}{CAPITAL}{_PLACE}", cue="work"),
    Sense(about.ZONE, rf"(?:my (?:time ?zone|tz) is |i'm (?:in|on) (?=utc|gmt|cet|[pecm][sd]t|jst)){_NAME}"),
    Sense(about.AGE, rf"{I_AM}(?P<it>\d\d)(?: years old|\W*$)"),
    Sense(about.FAVOURITE, rf"my (?:favou?rite|preferred) (?P<scope>[\w ]+?) is (?:now )?{_IT}"),
    Sense(about.GEAR, rf"my (?P<scope>(?:\w+ )?{GEAR} (?:is|runs)) (?:now )?{_IT}"),
    Sense(about.DIET, rf"{I_AM}(?:not|no longer) (?:an? )?(?P<it>{DIET})", holds=False),
    Sense(about.DIET, rf"{I_AM}(?:an? )?(?P<it>{DIET})"),
    Sense(
        about.LIKES,
        rf"(?:{I}(?:hate|dislike|despise|detest|loathe|{DONT}(?:like|love|enjoy|stand))"
        rf"|{I_AM}not an? (?:big )?fan of) {_IT}",
        holds=False,
    ),
    Sense(about.LIKES, rf"{I}prefer {_NAME} (?:over|to|rather than|instead of) {_LEFT}{_SCOPE}"),
    Sense(about.LIKES, rf"{I}prefer {_IT}", switch=True),
    Sense(about.LIKES, rf"(?:{I}(?:like|love|enjoy|adore)|{I_AM}an? (?:big |huge )?fan of) {_IT}"),
    Sense(about.EATS, rf"{I_HAVE}(?:{DONT}(?:eat|drink)|stopped (?:eating|drinking)) {_IT}", holds=False),
    Sense(about.EATS, rf"{I}(?:eat|drink) {_IT}"),
    Sense(about.USES, rf"{_WE_OR_I}(?:{DONT}use|stopped using) {_TOOL}", holds=False),
    Sense(
        about.USES,
        rf"{_WE_OR_I}(?:switched|migrated|moved) (?:over |back )?from (?P<left>[\w .]+?) to {_NAME}{_SCOPE}",
        switch=True,
        cue="use",
    ),
    Sense(about.USES, rf"{_WE_OR_I}(?:switched|migrated|moved) (?:over |back )?to {_TOOL}", switch=True, cue="use"),
    Sense(about.USES, rf"{_WE_OR_I}use (?=.*\b(?:now|these days)\b){_TOOL}", switch=True),
    Sense(about.USES, rf"{_WE_OR_I}use {_TOOL}"),
)

BESIDE = (
    r"\b(?:also|as well|too|sometimes|on (?:the side|weekends)|(?:in|since) \d{4}|years ago|when i was"
    r"|as a (?:child|kid|student))\b"
)
JOINT = r",? (?:and|but) |[,;] "
SPEAKER = r"(?:i|my|we|our)\b"
CORRECTION = (
    r"(?:(?:oh|no|sorry|wait|oops|actually|correction)\W+)+(?:it's|it is|i meant?|make that) (?:actually )?"
    rf"(?P<it>{CAPITAL}[\w&'-]+(?: {CAPITAL}[\w&'-]+){{0,3}})(?:, not [\w ]+)?\W*"
)
TAKE_BACK = (
    r"(?:(?:haha|lol|no|ok|sorry)\W+)*(?:(?:i'm |i was )?(?:just |only )?(?:kidding|joking)|jk|that was a joke)"
    r"(?:\W+(?:haha|lol|of course))?\W*"
)
