"""The embedded rules: which of the user's sentences state something that lasts, with no model.

A missed fact can be said again, while a wrong one is read in every session, so the rules would rather miss.
"""

import re
from typing import NamedTuple

from memoir.text.compare import numbers
from memoir.text.message import CLIP_MARK
from memoir.text.secrets import MASK
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import count_cjk, fold, key_words

MIN_CHARS, MAX_CHARS = 6, 160
MIN_CJK_CHARS = 4  # 我吃素。 is a whole statement
MAX_PER_MESSAGE = 2
MAX_TYPED_CHARS = 2000  # a longer message is taken for a paste, apart from its first paragraph


class Statement(NamedTuple):
    text: str
    category: str
    slot: str = ""  # something of which the user has one, so that a newer statement replaces an older


_LEAD_IN = (
    r"^(?:(?:oh|and|but|so|also|well|ok|okay|hi|hey|hello|yes|yeah|no|nope|actually|honestly|personally|btw|fyi"
    r"|by the way|for the record|for context|for reference|for future reference|just so you know|heads[ -]up|note"
    r"|in general|generally|as a rule|update|correction|reminder|one (?:more )?thing|please|ps"
    r"|(?:please )?(?:remember|note|keep in mind)(?: that)?|(?:due to|because of) [^,]{3,50},|as an? [^,]{3,40},"
    r")\b[\s,:;.!—–-]*"
    r"|(?:对了|另外|还有|其实|顺便说一下|顺便说一句|顺便一提|说一下|提醒一下|更正一下|纠正一下|请?记住|记一下|你好|不对|好的?|嗯|哦)[\s，,：:！]*)+"
)
_ADVERBS = (
    r"(?:(?:really|strongly|absolutely|much|generally|usually|always|mostly|mainly|normally|typically|definitely"
    r"|particularly|personally|also|still|now|only|strictly|actually|just|totally|simply|highly|exclusively"
    r"|primarily|currently|completely|firmly|actively|truly|especially|recently|finally) )*"
)
_I = rf"^i {_ADVERBS}"
_I_AM = rf"^(?:i'm|im|i am) {_ADVERBS}"
_I_HAVE = rf"^(?:i|i've|i have) {_ADVERBS}"
_DONT = rf"(?:don't|dont|do not|can't|cannot|no longer|never) {_ADVERBS}"
# What follows must name a kind of thing, not point at the thing in hand.
_GENERAL = (
    r"(?!(?:that|this|it|its|these|those|them|your|you|how|what|where|both|either|neither|option|version|plan"
    r"|approach|having to|mine|yours|so|any of|one|when|being able|a b|[a-c]\b)\b"
    r"|the (?!\w+ of (?!the|this|that|it|your))|(?:not )?to (?:keep|leave|see|wait|touch|merge|revert) (?:it|the|that|them)\b)"
)
_ROLES = (
    r"developer|dev|engineer|programmer|designer|student|teacher|professor|researcher|scientist|analyst|manager"
    r"|doctor|nurse|lawyer|writer|founder|freelancer|consultant|architect|contractor|maintainer|admin|sysadmin|sre"
    r"|cto|ceo|lead|parent|father|mother|dad|mom|mum|vegan|vegetarian|pescatarian|beginner|speaker|person|owl"
    r"|learner|artist|musician|accountant|woman|man|\w+ist|\w+ian"
)
_KIN = r"wife|husband|partner|son|daughter|kids?|children|girlfriend|boyfriend|dog|cat|brother|sister|mother|father"
_GEAR = r"editor|ide|shell|terminal|os|laptop|machine|keyboard|distro|stack|browser|package manager|desktop|workstation"
_ZH_I = r"^(?:我|本人)(?:个人|一直|平时|一般|通常|现在|目前|已经|比较|更|最|很|特别|非常|还是|真的|其实|也|都|向来|只|主要)*"
_ZH_GENERAL = r"(?![这那你它第上下刚前后]|方案)"

# A pattern on the folded sentence, the category, and the slot.
_RULES = (
    (r"^my name(?: is|'s) \w|^(?:you can )?call me (?!when|if|back|once|after|crazy)\w|^我(?:的名字)?叫(?!你|它|他|了)|^叫我", "user", "name"),
    (rf"{_I}live (?:in|near) |{_I_AM}(?:based|living) in |{_I_HAVE}(?:moved|relocated) (?:from \w+ )?to (?P<name>)", "user", "home"),
    (rf"{_ZH_I}(?:住在|定居|常住)|^我(?:们家|家)?[^，把]{{0,8}}搬(?:家)?[到去来](?!了?[a-z])", "user", "home"),
    (rf"{_I}work (?:at|for) (?!(?:the|a|home|night)\b)|{_I_HAVE}joined (?P<name>)|{_ZH_I}在[^，]{{2,14}}(?:工作|上班|任职)", "user", "employer"),
    (r"^my (?:time ?zone is|tz is)|^i'm (?:in|on) (?:utc|gmt|cet|[pecm][sd]t|jst)\b|^我的?时区", "user", "timezone"),
    (rf"{_I_AM}an? (?:[\w/+#.-]+ ){{0,3}}(?:{_ROLES})\b|{_I}work (?:as|remotely|part|full|from home|in \w+ing)", "user", ""),
    (rf"{_I_AM}(?:\w+ly )?(?:vegan|vegetarian|pescatarian|allergic|lactose|gluten|diabetic|dyslexic|coeliac|celiac"
     r"|colou?r[ -]?blind|red-green|left-handed|autistic|deaf|blind in|hard of hearing|married|retired|pregnant"
     r"|\d\d(?: years old\b|[.,]|$)|originally from|fluent in|intolerant|sensitive to|afraid of (?!break|los|touch))", "user", ""),
    (rf"{_I_AM}from (?P<name>)|{_I}(?:speak|grew up|was born|suffer from) ", "user", ""),
    (rf"{_I_HAVE}(?:got )?(?:an? |two |three |four |\d )?(?:[\w-]+ ){{0,3}}(?:allerg(?:y|ies)|intolerance|phobia|adhd|dyslexia"
     rf"|diabetes|asthma|rsi|disease|cats|dogs|sons|daughters|twins|{_KIN})\b(?! (?:process|node|element|component))", "user", ""),
    (rf"^my (?:{_KIN})(?:'s name)? (?:is (?:called|named|allergic|vegan|\d)|is (?P<name>))|^my (?:pronouns|birthday|native language|first language) ", "user", ""),
    (rf"{_ZH_I}是(?:一[名个位])?[^，说想在]{{0,12}}(?:工程师|程序员|开发者?|设计师|学生|研究生|老师|教师|经理|医生|律师|研究员|分析师|负责人|架构师|运维|素食主义者|左撇子|色盲|色弱|人)(?:[，。,]|$)"
     rf"|{_ZH_I}(?:对[^，]{{1,10}}过敏|吃素|今年\d+岁|来自|[有养]了?[一两三]?[个只条](?:女儿|儿子|孩子|猫|狗))|^我的?(?:母语|生日|老家)", "user", ""),
    (rf"^my (?:main |default |primary |daily |work |dev )?(?:{_GEAR}) (?:is (?:an? |(?P<name>))|is (?:\w*vim|emacs|zsh|fish|bash)\b|runs )"
     rf"|{_I_AM}on (?:an? )?(?:mac|windows|linux|ubuntu|debian|arch|fedora|nixos|wsl|m\d )"
     r"|^我的?(?:主力|工作|开发)?(?:电脑|编辑器|系统|笔记本|终端|机器|开发环境)(?:是|用的?是?)", "user", ""),
    (rf"{_I}(?:prefer|like|love|enjoy|hate|dislike|despise|detest|loathe|adore|avoid|refuse to|value|favou?r|tend to (?:avoid|prefer)|try to avoid) {_GENERAL}"
     rf"|{_I}{_DONT}(?:like|enjoy|stand|eat|drink|wear|drive|tolerate|watch|play|smoke|believe in|care for) {_GENERAL}"
     rf"|{_I_AM}(?:not )?{_ADVERBS}(?:an? (?:big |huge )?fan of|interested in|passionate about|averse to|opposed to|fond of|into) {_GENERAL}"
     rf"|{_I}have (?:an? |no )(?:[\w-]+ ){{0,2}}(?:aversion|preference|dislike|distaste|fear|interest|passion) (?:to|for|of|in|against|towards?) {_GENERAL}"
     rf"|{_I}(?:follow|eat|keep|adhere to) an? (?:[\w,-]+ ){{0,4}}(?:diet|lifestyle)|{_I}(?:learn|work|focus) best "
     r"|^my (?:all-time )?favou?rite |^my preferred ", "preferences", ""),
    (rf"^i (?:\w+ly )?(?:always|never|usually|normally|only|exclusively) (?!(?:\w+ed|said|saw|got|meant|ran|thought|knew|forget|get|have|had|need|told|wrote|made|see|understood|know|remember|mix|want the)\b)\w+ {_GENERAL}"
     rf"|{_I}(?:{_DONT})?use {_GENERAL}|{_I_HAVE}(?:switched|migrated) (?:over |back )?(?:from [\w .]+ )?to {_GENERAL}", "preferences", ""),
    (rf"^(?:from now on|going forward|in (?:the )?future)\b|(?<!that )(?<!it )(?<!so )\bfrom now on\W*$"
     rf"|^(?:always|never|don't ever|do not ever) (?!mind|seen|heard|been|had|thought|knew|the|a\b|happens|fails|\w+ed\b)\w+ {_GENERAL}"
     r"|^(?:whenever|every time|any time) you ", "preferences", ""),
    (rf"{_ZH_I}(?:不太?|从来?不|不怎么)?(?:喜欢|讨厌|偏好|偏爱|习惯|爱吃|爱喝|受不了){_ZH_GENERAL}"
     rf"|^我(?:从来?不|不)(?:吃|喝)|^我(?:一直|平时|一般|通常|从来?不|主要|日常)都?是?用{_ZH_GENERAL}"
     rf"|^我[^，把]{{0,12}}(?:改用|换成了){_ZH_GENERAL}|^(?:以后|今后|从现在[起开]始?|从今以后|永远|任何时候)(?!再说|有空|再|可能|也许|就这)", "preferences", ""),
    (rf"{_I_AM}(?:building|developing|making) (?:an? |my own )(?:[\w-]+ ){{0,4}}(?:app|tool|service|library|game|platform|site|website|cli|startup|product|compiler|bot|called|named)\b"
     rf"|{_I_AM}working on (?:an? (?:[\w-]+ ){{0,4}}(?:called|named|app|tool|library|game|platform)\b|(?P<name>))|{_I}maintain "
     rf"|^(?:my|our) (?:main |side |current )?(?:project|product|app|startup|company) is (?:called|named|an? |written|built)"
     rf"|^our (?:stack|backend|frontend|database|ci|api|team) (?:is (?:written|built|all|(?P<other>))|uses|runs on) ?"
     rf"|^we {_ADVERBS}(?:use|deploy (?:to|on|with)|host on|never|follow) {_GENERAL}"
     r"|^我们?(?:现在|目前|最近)?正?在(?:做|开发|维护)(?:一[个款套]|的项目)|^我们的?(?:团队|公司|项目|后端|前端|数据库|技术栈)[^，]{0,4}(?:统一|一律|都|叫|用的是|使用|用)", "projects", ""),
    (rf"^(?:we|i|we've|i've) (?:have )?(?:decided (?:to use|on|against)|settled on|standardi[sz]ed on) {_GENERAL}|^我们?决定(?:用|采用|改用)", "decisions", ""),
    (r"^your name is |^i'll call you \w+\W*$|^你(?:的名字)?就?叫[^我]|^以后叫你", "self", "assistant"),
)  # fmt: skip

_NEVER = (
    # A question, code or a link.
    r"[?？`{}<>=\\]|[吗呢吧][。！]?$|://|www\.|\w\(|\w/\w+/|\b\w+\.(?:py|[jt]sx?|go|rs|json|ya?ml|md|txt|toml|sh)\b(?<!node\.js)"
    # Talk about the moment or the thing in hand.
    r"|\b(?:this|these|those|here|today|tonight|tomorrow|yet|for now|right now|just now|at the moment|for a (?:sec|moment|minute)"
    r"|that one|(?:like|do|for|in|with|on|about|of) that|go on|go ahead|carry on|so far|for once|line \d+|though|instead\W*$"
    r"|the (?:first|second|third|last|other|old|new|previous|former|latter|same|current|above|diff|pr|bug|error|test|file|function)"
    r"|your (?:version|idea|approach|suggestion|fix|change|plan))\b"
    r"|这[个里次样么种条段行块边些版]|那[个里样种条段行块边些版]|今天|刚才|刚刚|暂时|先|现在就|一下|上面|第[一二三]"
    # Not meant, not certain, or a request to forget.
    r"|\b(?:if (?:i|we) (?:were|had|was)|maybe|perhaps|might|probably|i guess|i think|kidding|joking|jk|lol|haha|suppose|imagine|pretend|forget)\b"
    r"|如果|假如|要是|假设|可能|也许|开玩笑|哈哈|忘"
)
_RETRACTED = r"(?i)\b(?:just kidding|jk|only joking|hypothetically|role-?play|pretend|translate|proofread|rephrase)\b|开玩笑|翻译|润色|假装"
_OPINION_WORDS = key_words(
    "prefer like love enjoy hate dislike despise detest adore avoid stand fan anymore longer actually strongly "
    "absolutely honestly use eat drink 喜欢 讨厌 爱 受 现 再 已 经 吃 喝"
)


def statements(message: str) -> list[Statement]:
    """The sentences of a user's message that are worth keeping, word for word."""
    text = _own_words(message)
    if re.search(_RETRACTED, text):
        return []
    sentences = (one_line(text[start:end]) for start, end in sentence_spans(text))
    return [found for sentence in sentences if (found := classify(sentence))][:MAX_PER_MESSAGE]


def classify(sentence: str) -> Statement | None:
    shortest = MIN_CJK_CHARS if count_cjk(sentence) >= 3 else MIN_CHARS
    if not shortest <= len(sentence) <= MAX_CHARS or MASK in sentence:
        return None
    folded = fold(sentence).replace(",", "，") if count_cjk(sentence) else fold(sentence)
    body = re.sub(_LEAD_IN, "", folded)
    if re.search(_NEVER, body):
        return None
    for pattern, category, slot in _RULES:
        if (found := re.search(pattern, body)) and _has_name(found, sentence):
            return Statement(sentence, category, slot)
    return None


def supersedes(new: Statement, old: str) -> bool:
    """Whether the statement is a newer word on the same thing: the same slot, or a view of the same subject."""
    earlier = classify(old)
    if earlier is None:
        return False
    if new.slot or earlier.slot:
        return new.slot == earlier.slot
    subject, old_subject = (key_words(text) - _OPINION_WORDS for text in (new.text, old))
    left = re.search(r"(?:switched|migrated) (?:\w+ )?from (.+?) to |(?:从|把)(.+?)(?:换成|改用)", fold(new.text))
    gave_up = bool(left and key_words(left[1] or left[2]) & old_subject) and len(old_subject) <= 4
    same_subject = bool(subject) and subject == old_subject and numbers(new.text) == numbers(old)
    return earlier.category == new.category == "preferences" and (same_subject or gave_up)


def _has_name(found: re.Match[str], sentence: str) -> bool:
    """An empty group in a pattern asks for a capitalised word at that place."""
    if found.lastgroup is None:
        return True
    word = re.match(r"\w*", found.string[found.end(found.lastgroup) :])
    return any(w[0].isupper() and word and fold(w) == word[0] for w in re.findall(r"\w+", sentence))


def _own_words(message: str) -> str:
    """The message without what was pasted into it or is quoted in it."""
    text = without_pasted(message)
    if len(message) > MAX_TYPED_CHARS or CLIP_MARK in message:
        text = text.partition("\n")[0][:MAX_TYPED_CHARS]
    # What follows "here is the mail:" or "she wrote:" is someone else's.
    introduced = r"(?i)(?<!about me)(?<!remember)(?<!rules)(?<!preferences)[:：][ \t]*\n|\b(?:wrote|says|said|reads):|[说道][:：]|(?m:^(?:from|subject|dear|-{3,}))"
    text = re.split(introduced, text)[0]
    return re.sub(r'"[^"]{25,}"|“[^”]{12,}”|「[^」]{12,}」', "\n`\n", re.sub(r"(?m)^[-*] ", "", text))
