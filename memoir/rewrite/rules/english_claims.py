"""English: what a kept sentence claims, and where its clauses meet."""

from memoir.rewrite.rules import language as about
from memoir.rewrite.rules.english import DIET, GEAR
from memoir.rewrite.rules.english_grammar import ADVERBS, DONT, I_AM, I_HAVE, I
from memoir.rewrite.rules.language import CAPITAL, Reading, any_of
from memoir.rewrite.rules.names import SOFTWARE

_TIME = (
    r"now|nowadays|these days|any ?more|recently|yesterday|again|at all|(?:a|an|\w+) (?:day|week|month|year)s? ago"
    r"|(?:last|this) \w+|(?:in|since) (?:the )?"
    r"(?:\d{4}|spring|summer|autumn|fall|winter|january|february|march|april|may"
    r"|june|july|august|september|october|november|december)"
)
FILLER = rf"\b(?:{_TIME}|actually|by the way|btw|a lot|very much)\b"

_LINKS = "and or but so because since as with who which where while when if unless except not over than instead rather"
_WORD = r"[\w'+#/&-]+(?:[.:][\w]+)*"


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
    Reading(about.NAME, rf"my name(?: is|'s) {_NAME}"),
    Reading(about.NICKNAME, rf"(?:you can |just )?(?:call me|i go by) {_NAME}"),
    Reading(about.ASSISTANT, rf"(?:your name is|i'll call you) {_NAME}"),
    Reading(about.HOME, rf"{I}(?:no longer|don't) live in {_PLACE}", holds=False),
    Reading(about.HOME, rf"(?:{I}live|{I_AM}(?:based|living)) in (?!an? |my )(?:the {CAPITAL}|(?!the )){_PLACE}"),
    Reading(
        about.HOME,
        rf"{_WE_OR_I}(?:moved|relocated) (?:back )?(?:from [\w ]+ )?to (?:the )?{CAPITAL}{_PLACE}"
        r"(?![\w ]* for (?!work|good|love|university|(?:an?|my) (?:new )?(?:job|studies|phd)))",
        switch=True,
        cue="live",
    ),
    Reading(about.EMPLOYER, rf"{I_HAVE}(?:(?:no longer|don't) work (?:at|for)|left|quit) {_NAME}", holds=False),
    Reading(about.EMPLOYER, rf"(?:{I}work|{I_AM}working) (?:at|for) (?!home|night|weekends|my desk|\w+ hours){_NAME}"),
    Reading(about.EMPLOYER, rf"{I_HAVE}(?:joined|started (?:working )?at) {_CLUB}{CAPITAL}{_PLACE}", cue="work"),
    Reading(about.ZONE, rf"(?:my (?:time ?zone|tz) is |i'm (?:in|on) (?=utc|gmt|cet|[pecm][sd]t|jst)){_NAME}"),
    Reading(about.AGE, rf"{I_AM}(?P<it>\d\d)(?: years old|\W*$)"),
    Reading(about.FAVOURITE, rf"my (?:favou?rite|preferred) (?P<scope>[\w ]+?) is (?:now )?{_IT}"),
    Reading(about.GEAR, rf"my (?P<scope>(?:\w+ )?{GEAR} (?:is|runs)) (?:now )?{_IT}"),
    Reading(about.DIET, rf"{I_AM}(?:not|no longer) (?:an? )?(?P<it>{DIET})", holds=False),
    Reading(about.DIET, rf"{I_AM}(?:an? )?(?P<it>{DIET})"),
    Reading(
        about.LIKES,
        rf"(?:{I}(?:hate|dislike|despise|detest|loathe|{DONT}(?:like|love|enjoy|stand))"
        rf"|{I_AM}not an? (?:big )?fan of) {_IT}",
        holds=False,
    ),
    Reading(about.LIKES, rf"{I}prefer {_NAME} (?:over|to|rather than|instead of) {_LEFT}{_SCOPE}"),
    Reading(about.LIKES, rf"{I}prefer {_IT}", switch=True),
    Reading(about.LIKES, rf"(?:{I}(?:like|love|enjoy|adore)|{I_AM}an? (?:big |huge )?fan of) {_IT}"),
    Reading(about.EATS, rf"{I_HAVE}(?:{DONT}(?:eat|drink)|stopped (?:eating|drinking)) {_IT}", holds=False),
    Reading(about.EATS, rf"{I}(?:eat|drink) {_IT}"),
    Reading(about.USES, rf"{_WE_OR_I}(?:{DONT}use|stopped using) {_TOOL}", holds=False),
    Reading(
        about.USES,
        rf"{_WE_OR_I}(?:switched|migrated|moved) (?:over |back )?from (?P<left>[\w .]+?) to {_NAME}{_SCOPE}",
        switch=True,
        cue="use",
    ),
    Reading(about.USES, rf"{_WE_OR_I}(?:switched|migrated|moved) (?:over |back )?to {_TOOL}", switch=True, cue="use"),
    Reading(about.USES, rf"{_WE_OR_I}use (?=.*\b(?:now|these days)\b){_TOOL}", switch=True),
    Reading(about.USES, rf"{_WE_OR_I}use {_TOOL}"),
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
