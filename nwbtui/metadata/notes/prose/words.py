"""Words that keep a mention from being a fact about the subject, whether code or a model found it."""

import re


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{pattern})(?!\w)")


DENIAL = words(
    r"not|no(?![.,])|never|neither|nor|without|\w+n't|instead of|rather than|unlike|except|missed|non"
)


HEDGE = words(
    r"maybe|perhaps|probably|possibly|presumably|likely|might|may(?! \d)(?<!\d may)|could|think|thought|guess|believe"
    r"|unsure|not sure|unclear|uncertain|either|or|whether|if|seems?|assum\w+|supposed\w*|check|tbc|tbd|wrong\w*"
    r"|mislabel\w+|mistak\w+|looks? like|unconfirmed|confirm|allegedly|apparently|iirc"
)


BYSTANDER = words(
    r"mother|mom|mum|father|dam|sire|parents?|(?:litter|cage)[ -]?mates?|siblings?|sisters?|brothers?|intruders?"
    r"|(?:stimulus|other|another|novel|unfamiliar|control|different) (?:animal|mouse|mice|rat|male|female"
    r"|monkey|bird)s?"
    r"|partner|conspecific|stranger|demonstrator|tutor|aggressor|breeders?|donor|\w*-?pregnant"
    r"|(?:her|its|their) pups|foster\w*"
    r"|(?:housed|paired|mated|crossed|bred|interact\w+) (?:with|to)|exposed to|presented with|born to"
    r"|(?:offspring|son|daughter) of|(?:while|when) an? (?:rat|mouse|male|female)|born \S+(?: \S+){0,3} to"
    r"|urine|odou?rs?|bedding|predator|visitors?|student|technician|vet|(?:images|pictures|photos|calls) of"
    r"|videos of(?! (?:an? |the )?(?:freely|head|behaving))"
)


THING = words(
    r"anti\w*|serum|igg|\w+clonal|secondary(?! \w+ cortex)|raised in|stain\w*|connectors?|pins?|headers?"
    r"|plugs?|sockets?"
    r"|optical mouse"
    r"|cables?|adapters?|bnc|luer|computer|keyboard|usb|cursor|click\w*|wireless|bluetooth|batter(?:y|ies)|pc|atlas"
    r"|chow|voice|aav\S*|promoter|pipette tips?|pipettor"
)


OTHER_EVENT = words(
    r"surger(?:y|ies)|inject\w*|implant\w*|craniotomy|perfus\w+|histology|train(?:ed|ing)|wean\w+|arriv\w+|sacrific\w+"
    r"|euthani\w+|lesion\w*|virus|aav\S*|tamoxifen|genotyp(?:ed|ing)|habituat\w+|head ?(?:plate|post|bar)\w*|sort\w+"
    r"|analy[sz]\w+|baseline|pre-?op|post-?op|yesterday|last (?:week|month|time|year)|ago|previously"
    r"|earlier|since|until"
    r"|started|began|restriction|deprivation|shipped|purchased|bought|received|died|transfer\w+|at birth|built|written"
)
