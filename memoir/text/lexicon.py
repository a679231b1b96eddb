"""Word lists, all in folded form: lower case, no accents."""

ENGLISH = frozenset(
    """a about above again all also am an and any anything are as at be because been being both but by
    can could did do does doing done down during each either else even ever few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just let me
    might more most much must my myself now of off on once onto or other our ours ourselves out over own
    please quite rather really same shall she should so some something still such than that the their
    theirs them themselves then there these they this those through to too under until up upon us very
    was we were what when where whether which while who whom whose why will with would yet you your
    yours yourself ok okay yes yeah yep sure thanks thank hi hello hey oh im ive btw""".split()
)
FRENCH = frozenset(
    """a ai as au aux avec avez avons c ce ces cet cette chez comme comment d dans de des donc du elle
    elles en est et etait ete etre eu il ils j je l la le les leur leurs lui m ma mais me mes moi mon n ne
    nos notre nous on ont ou oui par pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se
    ses si son sommes sont suis sur t ta te tes toi ton tres tu un une vos votre vous y merci""".split()
)
GERMAN = frozenset(
    """aber als am an auch auf aus bei bin bis bist da das dass dein dem den der des dich die dies diese
    dieser dir doch du ein eine einem einen einer eines er es fur habe haben hat hatte ich ihm ihn ihr ihre
    im in ist ja man mein meine meinem meinen meiner mich mir mit nach noch oder sehr sein seine sich sie
    sind so uber um und uns unser unsere vom von vor wann war waren warum was welche welcher welches wenn
    wer werden wie wir wird wo zu zum zur bitte danke""".split()
)
STOP_WORDS = {"en": ENGLISH, "fr": FRENCH, "de": GERMAN}

# Stop words elsewhere that mean something in English, so they say nothing about a text's language.
ALSO_ENGLISH = frozenset(
    """ai c d j l m n s t y comment est et eu il la ma mon nos par sa se si son ta ton un du au ce de des
    bin da den der die dies dir doch er es fur hat man mit uber um war wo""".split()
)

# Stems that frame a question more than they name its subject: "what kind of", "did she say", "how often".
FRAMING = frozenset(
    """kind type sort thing mention describ say tell share think feel use get make go take mani often long recent
    accord know rememb want need""".split()
)

# A question that asks for a time, and the words by which an entry gives one.
ASKS_WHEN = ("when ", "since when ", "how long ", "quand ", "depuis quand ", "wann ", "seit wann ")
MONTHS = {
    name: number
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
        "januar februar marz april mai juni juli august september oktober november dezember",
    )
    for number, name in enumerate(names.split(), 1)
}
TIME_WORDS = frozenset(
    """yesterday today tomorrow tonight ago last next recently since week weeks weekend month months year years
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays
    hier demain depuis semaine mois annee ans lundi mardi mercredi jeudi vendredi samedi dimanche gestern heute
    morgen seit woche monat jahr jahren montag dienstag mittwoch donnerstag freitag samstag sonntag""".split()
).union(MONTHS)

# Particles, pronouns and assent: in Chinese and Japanese each character is a key word, but not these.
STOP_CHARACTERS = frozenset(
    "的了是我你您他她它们在有和与及或就都也还又很太把被给对从这那哪个些吗呢吧啊呀哦嗯嘛么什怎好谢请而之其该为着过得"
    "のはがをにへとでもやかですますだたしているれこそあ"
)

# Pronouns, particles and question words. Where one begins another, the longer comes first.
THAI_STOP_WORDS = """ฉัน ผม ดิฉัน เรา คุณ เขา ผู้ใช้ ที่ไหน ที่ และ หรือ แต่ ของ เป็น คือ อยู่ มี ได้ ให้ ใน กับ จะ ว่า ก็ นี้ นั้น การ ความ
    แล้ว ไม่ อะไร อย่างไร ยังไง ไหม ไหน บ้าง ครับ ค่ะ คะ นะ หน่อย ๆ""".split()

NEGATIONS = frozenset(
    """not no never none nobody nothing neither nor without dont doesnt cant wont didnt isnt
    pas jamais sans aucun aucune non nicht nie niemals kein keine keinen keinem keiner ohne nein
    不 没 别 无 非 勿 未 莫""".split()
)

NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty
    hundred thousand million half once twice 零 二 两 三 四 五 六 七 八 九 十 百 千 万""".split()
)

# Forms that a suffix stemmer cannot reach.
IRREGULAR = {
    form: forms[0]
    for forms in map(
        str.split,
        """become became,begin began begun,break broke broken,bring brought,build built,buy bought,
        catch caught,child children kid kids,choose chose chosen,come came,draw drew drawn,drink drank,
        drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,find found,
        fly flew flown,foot feet,forget forgot forgotten,get got gotten,give gave given,go went gone goes,
        grow grew grown,hear heard,hold held,keep kept,know knew known,lead led,learn learnt,lose lost,
        make made,man men,mean meant,meet met,mouse mice,pay paid,person people,ride rode ridden,run ran,
        say said,see saw seen,seek sought,sell sold,send sent,shoot shot,sing sang sung,sit sat,
        sleep slept,speak spoke spoken,spend spent,stand stood,swim swam,take took taken,teach taught,
        tell told,think thought,throw threw thrown,tooth teeth,understand understood,wake woke,
        wear wore worn,wife wives,win won,woman women,write wrote written,mother mom mum,father dad,
        favorite favourite,color colour""".split(","),
    )
    for form in forms[1:]
}
