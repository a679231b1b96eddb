"""English: standing orders to the assistant, and how a project is run."""

from memoir.rewrite.rules.english_grammar import ADVERBS, DEED, DONT, I_AM, KIND, NAMED, STATE, VERB, WE, I
from memoir.rewrite.rules.language import CAPITAL, Rule, any_of
from memoir.rewrite.rules.names import KIN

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

# "Remember me" is a checkbox, and "remember when" the start of a tale.
ASKED = (
    r"(?:(?:you (?:should|must|need to)|i (?:want|need) you to"
    r"|(?:can|could) you(?=.* remember(?: that (?:i|we|my|our)\b|:))"
    r"|always|just|do|please) )*"
    r"(?:remember(?![\w(=-]| (?:me|when)\b)|memori[sz]e (?=that|this)|for future reference|make a note (?=that))"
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
    r"no [^,]{3,60}, ever\W*$",
    rf"(?:don'?t|do not) {VERB} (?!that\b|it\b|this\b|them\b).*{_ONLY_IF_ASKED}",
    rf"(?:stop|quit) \w{{2,}}ing {KIND}(?!now\b|and\b|for\b)",
    r"(?:\w+ ){1,3}(?:should|must) (?:always |never )?be .*\b(?:in everything|from now on|going forward)\b",
    rf"i (?:want|need|would like) {KIND}.* (?:from now on|going forward)\W*$",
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
    rf"(?:(?:my|our) (?:main |side |current )?(?:project|product|app|startup|company)|this {_CODEBASE})"
    r" is an? (?!mess|bit|little|lot|\w+\W*$)",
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
    rf"i(?:'ve| have)? decided to (?:use|adopt|go with|stay with|stick with) {KIND}",
    rf"we (?:chose|picked|went with) {KIND}.* (?:over|instead of|rather than|because) ",
    r"decision: (?:\S+ ){2}\S",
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
