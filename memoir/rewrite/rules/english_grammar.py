"""English: the pieces of grammar from which the rules are built.

The lists here are closed classes of words, such as pronouns and irregular verbs. No rule needs to know a noun.
"""

from memoir.rewrite.rules.language import CAPITAL, any_of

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
