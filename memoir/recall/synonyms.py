"""Everyday English words that a question and its answer use for the same thing. A match through one counts for less."""

from functools import cache

from memoir.text.words import stems

_SAME = """job work career profession occupation employ,colleague coworker workmate,boss manager,company firm business,
house home apartment flat,live reside,move relocate,city town,country nation,neighborhood neighbourhood,
trip travel journey visit,vacation holiday,car vehicle,bike bicycle cycling,plane flight,hike trek,
movie film,photo picture photograph photography pic,song music,book novel,tv television series,game videogame,
shop store,buy purchase,gift present,money finance financial,price cost,salary wage,
dog puppy pup,cat kitten,friend buddy pal,husband wife spouse,marry marriage wedding,
grandmother grandma,grandfather grandpa,die death,born birth birthday,baby infant,child childhood,
doctor physician,sick ill illness,hurt injury injure,medicine medication,exercise workout fitness gym,
food meal dish,eat food,drink beverage,cook recipe,
like love enjoy prefer favorite,dislike hate,afraid fear scared,worry anxious,happy glad joy,sad upset,
relax unwind destress,goal aim,dream hope wish,inspire motivate,hobby pastime,advice advise tip,
start begin launch,finish complete,stop quit,choose decide pick,suggest recommend,help assist support,
join attend participate,create build,fix repair,receive get,talk speak discuss,learn study,
class course lesson,university college,contest competition tournament,prize award trophy,
problem issue trouble,challenge difficulty struggle,big large,small little,name call,phone mobile,email mail,
bug defect,error failure,repo repository,db database,config configuration,doc documentation,app application,
folder directory,js javascript,ts typescript,k8s kubernetes,postgres postgresql,env environment,
auth authentication,prod production,lib library,dependency package,deploy release ship"""
# A question names the class and the entry one of its kind. It does not work the other way round.
_KINDS = """pet dog puppy cat kitten rabbit hamster parrot turtle snake,animal pet dog cat horse bird,
family mother father parent sister brother son daughter child wife husband,parent mother father,
sibling sister brother,child son daughter,partner wife husband girlfriend boyfriend,
sport football soccer basketball baseball tennis swimming golf,instrument guitar piano violin cello drum flute,
meal breakfast lunch dinner,art painting drawing sculpture,diet vegan vegetarian pescatarian halal kosher,
job engineer developer programmer designer scientist analyst nurse teacher doctor lawyer,
database postgres postgresql mysql mariadb sqlite mongodb redis dynamodb,editor vim neovim emacs vscode helix zed,
language python rust typescript javascript java kotlin ruby,os linux macos windows ubuntu debian fedora,
shell bash zsh powershell,cloud aws azure gcp"""


def synonyms_of(stem: str) -> list[str]:
    return _table().get(stem, [])


@cache
def _table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for groups, heads in ((_SAME, None), (_KINDS, 1)):
        for group in (stems(group.split()) for group in groups.split(",")):
            for stem in group[:heads]:
                table.setdefault(stem, []).extend(other for other in group if other != stem)
    return table
