"""French, German and Japanese: the plainest statements only.

As in English, an order to answer is personal only if the user is the listener, or it gives a style and nothing else.
"""

from memoir.rules import language as about
from memoir.rules.language import CAPITAL, SOFTWARE, Language, Rule, Sense

_NAME = rf"(?!{SOFTWARE}\b)(?P<it>{CAPITAL}[\w-]+(?: {CAPITAL}[\w-]+)*)"

_FR_KIND = (
    r"(?!(?:ça|cela|ce|cet|cette|ces|celui|celle|ton|ta|tes|votre|le|la|bien|beaucoup|mieux|pas|que|quand)\b|l')\w"
)
_FR_READINGS = (
    Sense(about.NAME, rf"je m'appelle {_NAME}"),
    Sense(about.HOME, rf"(?:j'habite|je vis) (?:maintenant )?(?:à|en|au) {_NAME}"),
    Sense(about.HOME, rf"j'ai déménagé (?:à|en|au) {_NAME}", cue="habite"),
    Sense(about.EMPLOYER, rf"je travaille (?:maintenant )?chez {_NAME}"),
)
_FR_WHO = (
    r"je suis (?:allergique|végétarien|végan|daltonien|développeu|ingénieur|étudiant|enseignant|infirmi|médecin"
    r"|designer)",
    r"je travaille comme |appelle-moi (?-i:[A-Z])",
)
_FR_TASTES = (
    r"(?:je préfère|je déteste|j'adore|j'aime|je n'aime (?:pas|plus)|j'utilise(?: toujours)?"
    rf"|je ne (?:mange|bois) (?:pas|jamais|plus)) {_FR_KIND}",
)
_FR_ORDERS = (
    r"(?:désormais|dorénavant|à partir de maintenant),? \w+ |(?:réponds|utilise|écris)(?:-moi)? toujours "
    r"|n(?:'utilise|e pousse|e mets) jamais ",
)
_FR_STYLE = (
    r"(?:en (?:français|anglais|allemand|espagnol|italien|portugais|chinois|japonais|détail)|brièvement|simplement"
    r"|clairement|sans (?:emojis?|jargon)|de (?:façon|manière) (?:concise|brève|simple|claire))"
)
_FR_HOW_TO_ANSWER = (
    r"\b(?:(?:réponds|répondez|expliquez?|parlez?)(?:-moi\b"
    rf"|(?: toujours)? {_FR_STYLE}(?:(?: et)? {_FR_STYLE})?\s*(?:[,.!]|$))"
    r"|me (?:répond|expliqu|parl)|tes réponses|vos réponses|tutoie|vouvoie)"
)
FRENCH = Language(
    sign=r"\b(?:je|j'|désormais|dorénavant|maintenant|toujours|jamais|moi)\b",
    lead_in=r"(?:bonjour|salut|au fait|en fait|d'ailleurs|et|mais|oui|non|pour info)\b",
    rules=(
        Rule("user", (*(reading.pattern for reading in _FR_READINGS), *_FR_WHO)),
        Rule("preferences", _FR_TASTES),
        Rule("preferences", _FR_ORDERS, order=True),
    ),
    never=r"\b(?:ça|cela|ceci|cette?|ici|aujourd'hui|demain|pour l'instant|peut-être|si j|je plaisante|mdr|oublie)\b",
    of_the_user=rf"^(?:je |j')(?!.{{0,3}}utilise)|{_FR_HOW_TO_ANSWER}",
    readings=_FR_READINGS,
    filler=r"\b(?:maintenant|désormais|hier)\b",
    joint=r",? (?:et|mais) |, ",
    speaker=r"je |j'",
)

_DE_KIND = r"(?!(?:das|es|den|die|der|dies\w*|dein\w*|ihn|sie|dich|wie|nicht|beide\w*)\b)\w"
_DE_NOW = r"(?:(?:jetzt|nun|inzwischen) )?"
_DE_READINGS = (
    Sense(about.NAME, rf"(?:ich hei(?:ß|ss)e|mein name ist) {_NAME}"),
    Sense(about.HOME, rf"ich (?:wohne|lebe) {_DE_NOW}in {_NAME}"),
    Sense(about.HOME, rf"ich bin (?:\w+ ){{0,2}}nach {_NAME} (?:um)?gezogen", cue="wohne"),
    Sense(about.EMPLOYER, rf"ich arbeite {_DE_NOW}bei {_NAME}"),
)
_DE_WHO = (
    r"ich bin (?:allergisch|gegen \w+ allergisch|vegetarier|vegan|farbenblind"
    r"|[\w-]*(?:entwickler|ingenieur|student|lehrer|designer)(?:in)?\b)",
    r"ich arbeite als |nenn mich (?-i:[A-Z])",
)
_DE_TASTES = (
    r"ich (?:bevorzuge|mag|hasse|liebe|(?:benutze|verwende|nutze) (?:immer|nie|nur|meistens)"
    rf"|(?:esse|trinke) (?:kein\w*|nie)) {_DE_KIND}",
)
_DE_ORDERS = (
    r"(?:ab jetzt|ab sofort|von nun an|in zukunft bitte),? \w+ "
    r"|(?:antworte|verwende|benutze|schreibe?) (?:bitte |mir )?(?:immer|nie|niemals) ",
)
_DE_STYLE = (
    r"(?:(?:auf )?(?:deutsch|englisch|französisch|spanisch|italienisch|chinesisch|japanisch)|kurz|knapp|ausführlich"
    r"|einfach|direkt|höflich|in stichpunkten|(?:mit|ohne) emojis|schritt für schritt)"
)
_DE_HOW_TO_ANSWER = (
    r"\b(?:(?:antworten?|erkläre?|sprich)(?: (?:bitte|immer|nie|niemals|nur)){0,3}"
    rf"(?: (?:mit )?mir\b| {_DE_STYLE}(?:(?: und)? {_DE_STYLE}){{0,2}}\s*(?:[,.!]|$))"
    rf"|(?:jetzt|sofort|an|bitte|immer|nur) {_DE_STYLE} antworten|deinen? antwort|duz|siez)"
)
GERMAN = Language(
    sign=r"\b(?:ich|mein|mich|jetzt|sofort|nun|zukunft|immer|nie|niemals)\b",
    lead_in=r"(?:hallo|übrigens|also|und|aber|ja|nein|bitte|zur info)\b",
    rules=(
        Rule("user", (*(reading.pattern for reading in _DE_READINGS), *_DE_WHO)),
        Rule("preferences", _DE_TASTES),
        Rule("preferences", _DE_ORDERS, order=True),
    ),
    never=r"\b(?:dies\w*|hier|heute|morgen|gerade|erstmal|vorerst|vielleicht|wäre|hätte|scherz|vergiss)\b",
    of_the_user=rf"^ich (?!benutze|nutze|verwende)|{_DE_HOW_TO_ANSWER}",
    readings=_DE_READINGS,
    joint=r",? (?:und|aber) |, ",
    speaker=r"ich ",
    me="Ich ",
)

_JA_I = r"(?:(?:私|僕|わたし|俺)は、?)"
_JA_END = r"(?:です|だ)?[。!]?$"
_JA_READINGS = (
    Sense(about.NAME, r"(?:私|僕)の名前は(?P<it>[^、。]+?)です"),
    Sense(about.HOME, rf"{_JA_I}?(?:今は)?(?P<it>[^、。はが]{{1,12}})に住んで(?:います|いる|ます)"),
    Sense(about.HOME, rf"{_JA_I}?(?:先[週月]、?)?(?P<it>[^、。はがをa-z]{{1,12}})に引っ?越しました", cue="住"),
    Sense(about.EMPLOYER, rf"{_JA_I}(?P<it>[^、。はが]{{1,16}})(?:で働いて|に勤めて)(?:います|いる|ます)"),
)
_JA_WHO = (
    rf"{_JA_I}[^、。]{{0,16}}(?:エンジニア|プログラマー?|デザイナー|学生|教師|医師|看護師|ベジタリアン"
    rf"|ヴィーガン){_JA_END}",
    rf"{_JA_I}?[^、。はが]{{1,10}}(?:アレルギー(?:です|があります)|と申します)",
)
_JA_TASTES = (
    rf"{_JA_I}[^、。]{{1,24}}が(?:大?好き|大?嫌い|苦手){_JA_END}",
    rf"{_JA_I}?(?:普段|いつも)は?[^、。はが]{{1,24}}を使って(?:います|いる|ます)",
)
_JA_ORDERS = (r"(?:今後|これから)は.{2,}(?:ください|ないで|して)[。!]?$|(?:常に|いつも).{2,}ください",)
_JA_STYLE = (
    r"(?:(?:日本|英|中国|韓国|ドイツ|フランス|敬)語で|(?:簡潔|丁寧|簡単)に|短く|詳しく|[分わ]かりやすく|箇条書きで)"
)
_JA_TALK = r"(?:答え|回答|返事|返答|説明|話し)"
_JA_HOW_TO_ANSWER = (
    rf"^(?:(?:今後は?|これからは?|常に|いつも|必ず)、?){{0,3}}(?:{_JA_STYLE}{{1,3}}{_JA_TALK}|{_JA_TALK}は{_JA_STYLE}|敬語)"
    rf"|(?:私|僕|わたし|俺)に.{{0,12}}{_JA_TALK}|(?:さん|くん|ちゃん|[私僕俺](?:のこと)?[をは].{{1,12}})と呼んで"
)
JAPANESE = Language(
    sign=r"[\u3040-\u30ff]",
    lead_in=r"(?:ちなみに|実は|こんにちは|はじめまして)、?",
    rules=(
        Rule("user", (*(reading.pattern for reading in _JA_READINGS), *_JA_WHO)),
        Rule("preferences", _JA_TASTES),
        Rule("preferences", _JA_ORDERS, order=True),
    ),
    never=r"か[。!]?$|[こそあ]の|[こそあ]れ(?!から)|[こそ]っち|ここ|今日|今回|さっき|とりあえず|もし|たら|かも|冗談|忘れ",
    of_the_user=r"^(?:私|僕|わたし|俺|ユーザー)(?!.*使|の(?!名前|誕生日|母語|趣味|家族|娘|息子|妻|夫|好き))"
    rf"|{_JA_HOW_TO_ANSWER}",
    readings=_JA_READINGS,
)
