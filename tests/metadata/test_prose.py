# ruff: noqa: E501 - a note and its facts share a line
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.metadata.notes.prose.read import prose_claims

SHORT = {
    "subject_id": "id",
    "date_of_birth": "born",
    "recording_location": "at",
    "experimenter": "by",
    "device_name": "device",
}
SPECIES = {"Mus musculus": "mouse", "Rattus norvegicus": "rat"}

# Each line is a note, then the facts that it states. A backslash and n is a line break.
STATED = r"""
m12, F, P60, 24.5g => id=m12|sex=F|age=P60D|weight=24.5 g
m12 F P60 24.5g => id=m12|sex=F|age=P60D|weight=24.5 g
JK04 / male / 12 wk / 26 g / CA1 => id=JK04|sex=M|age=P84D|weight=26 g|at=CA1
#4471 ♀ 10w C57BL/6J => id=4471|sex=F|age=P70D|strain=C57BL/6J
2024-03-05 rat R23 (M, 410 g), tetrodes in dCA1 => species=rat|id=R23|sex=M|weight=410 g|at=dCA1
Recorded from left CA1 of an 8-week-old female C57BL/6J mouse (ID 4471), born 3 Dec 2023 => at=left CA1|age=P56D|sex=F|strain=C57BL/6J|species=mouse|id=4471|born=2023-12-03
We used the female, not the male. Mouse ID is 3310. About 8 wk old. => sex=F|species=mouse|id=3310|age=P56D
Recording by Marie Curie. Array in area MT. => by=Curie, Marie|at=MT
# Data from the Curie Lab\nThe animal was a\nthree-month-old male rat. => lab=Curie Lab|age=P3M|sex=M|species=rat
Recorded by Marie Curie and Pierre Curie in the Curie Lab at the University of Paris. => by=Curie, Marie; Curie, Pierre|lab=Curie Lab|institution=University of Paris
Marie Curie ran the session with a Neuropixels 2.0 probe in barrel cortex. => by=Curie, Marie|device=Neuropixels 2.0|at=barrel cortex
Monkey J, a 9 year old male rhesus macaque, weighed 8.2 kg today. => id=J|age=P9Y|sex=M|species=Macaca mulatta|weight=8.2 kg
Zebrafish larva, 6 dpf, imaging of the optic tectum => species=Danio rerio|age=P6D|at=optic tectum
Slices from a P21 Sprague-Dawley rat. Patched CA1 pyramidal cells. => age=P21D|strain=Sprague-Dawley|species=rat|at=CA1
Pvalb-IRES-Cre x Ai32 male, DOB 11/19/2023 => genotype=Pvalb-IRES-Cre x Ai32|sex=M|born=2023-11-19
injected 2/3/2024 in V1, DOB 11/19/2023 => born=2023-11-19
Mouse 77 was implanted at P45 and recorded at P70. => species=mouse|id=77|age=P70D
Virus injected in V1 three weeks ago; today we recorded in dLGN. => at=dLGN
Male mouse m5 was exposed to a female intruder (P90, 30 g). => sex=M|species=mouse|id=m5
The pup is a P12 male. The mother is a 6 month old CD-1 female. She weighs 35 g. => age=P12D|sex=M
She weighed 22.1 g before the session. => weight=22.1 g
She weighed 19 g at surgery and 22 g today. => weight=22 g
The mouse weighs 24 g and got 3 g of chow. => species=mouse|weight=24 g
Subject is a female Long-Evans rat, aged 4 months. No seizures. => sex=F|strain=Long-Evans|species=rat|age=P4M
Animal k7 is male and 10 weeks old. Tomorrow we will do k8, a female. => id=k7|sex=M|age=P70D
Good session with mouse 12 today, no noise, female, P80 => species=mouse|id=12|sex=F|age=P80D
Mouse M1, male, P60 => species=mouse|id=M1|sex=M|age=P60D
Recorded in mouse V1. => species=mouse|at=V1
Recorded from M1 of rat 7. => at=M1|species=rat|id=7
Today's animal was AB-102, a male mouse of 12 weeks. => id=AB-102|sex=M|species=mouse|age=P84D
The mouse is a male. He is 14 weeks. => species=mouse|sex=M|age=P98D
Female mouse born on March 3, 2023, weight 21 g. => sex=F|species=mouse|born=2023-03-03|weight=21 g
Mouse 31 (female) was born in the facility on 1 December 2023. => species=mouse|id=31|sex=F|born=2023-12-01
Mouse 31, female, 3 weeks after surgery => species=mouse|id=31|sex=F
Stimulated CA3 and recorded in CA1. => at=CA1
Surgery by Pierre Curie, recording by Marie Curie. => by=Curie, Marie
Mice came from the Cajal lab. Recorded at Stanford University. => institution=Stanford University
Participant S01 is a 34-year-old woman. => id=S01|age=P34Y|sex=F
Mouse 5 is female, maybe 8 weeks old. => species=mouse|id=5|sex=F
Recorded a male mouse (not sure of the age). => sex=M|species=mouse
Recorded mouse 8 for 2 days in a row. => species=mouse|id=8
The animal (ear tag 2210) is a female mouse. => id=2210|sex=F|species=mouse
sex F, age 9 wks, wt 20.1 g => sex=F|age=P63D|weight=20.1 g
Unlike the male yesterday, this female ran well. => sex=F
Yesterday we recorded m11, a male. Today m12, F, P60. => id=m12|sex=F|age=P60D
Recorded from rat 9 with a male connector on the headstage. => species=rat|id=9
The mouse (LM-7) weighed 24.3 g and was three months old at the time of recording. Sex was not checked. => species=mouse|id=LM-7|weight=24.3 g|age=P3M
ms 4471 female p45 => id=4471|sex=F|age=P45D
Subject H3 was a 27-year-old right-handed man. => id=H3|age=P27Y|sex=M
Cage had 3 males and 2 females. Took animal 17. => id=17
Animal 12 is the son of female 7 and male 9. => id=12
Mouse 4 has been water restricted for 2 weeks, weight 21.5 g. => species=mouse|id=4|weight=21.5 g
Recorded from mouse 7 while a rat was placed behind the mesh. => species=mouse|id=7
Recorded from the hippocampus (CA1) of mouse Kiwi. => at=CA1|species=mouse|id=Kiwi
Recorded in the CA3 region of the hippocampus. => at=CA3
Weight before recording 23.4 g. Age at recording 95 days. => weight=23.4 g|age=P95D
Same mouse as yesterday (m40, male). => species=mouse|id=m40|sex=M
Patient P03, male, 41 years old. Depth electrodes in the left hippocampus. => id=P03|sex=M|age=P41Y|at=left hippocampus
Second session with mouse #208. She is a 10-12 week old Sst-Cre on a C57BL/6 background. => species=mouse|id=208|age=P70D/P84D|genotype=Sst-Cre|strain=C57BL/6
Adult male zebra finch (bird g41r2), 120 dph. HVC recording during singing. => sex=M|species=Taeniopygia guttata|id=g41r2|age=P120D|at=HVC
rat 42 - male - 350g - 4 mo => species=rat|id=42|sex=M|weight=350 g|age=P4M
Animal: see below\nThe rat weighed 320 g this morning and is 11 weeks old. => species=rat|weight=320 g|age=P77D
This is mouse KM_031, a wild-type female. => species=mouse|id=KM_031|genotype=wild-type|sex=F
We recorded from the right primary auditory cortex of a ferret. => at=right primary auditory cortex|species=Mustela putorius
Whole-cell recordings in layer 5 of mPFC, MultiClamp 700B. => at=mPFC|device=MultiClamp 700B
Mouse 19 (male) was implanted on 2 Feb 2024, when it weighed 22 g. => species=mouse|id=19|sex=M
Cage 1182, mouse 3, male. Littermate of mouse 4. => species=mouse|id=3|sex=M
The subject, a female marmoset named Pip, is 2.5 years old. => sex=F|species=Callithrix jacchus|id=Pip|age=P2.5Y
Head-fixed mouse (n41, male) viewing gratings. Anti-mouse secondary afterwards. => species=mouse|id=n41|sex=M
Recorded mouse 6 after injecting AAV-Syn-Cre in CA3. => species=mouse|id=6
Male rat, 300 g, ketamine 75 mg/kg, 2 h => sex=M|species=rat|weight=300 g
Mouse 2 is a male, not a female as the cage card says. => species=mouse|id=2|sex=M
""".strip().split("\n")

NOTHING = r"""
Stained with rat anti-GFP and goat anti-rabbit 488.
Primary was mouse monoclonal, chicken anti-GFP 1:500.
The computer mouse died during the recording.
Moved the mouse and the screen woke up.
Replaced the male connector. Need a female header.
Male to female adapter was loose during recording.
Was it the male?
Probably a male, about P60 I think.
Male or female, cannot tell.
We plan to record from CA1 in a female rat.
TODO: order 8 week old male mice
## Next\n- mouse 13, female, P60
## Surgery\nP45, 19 g. Craniotomy over V1.
An 8-week-old animal was injected with AAV.
Injected 200 nl in V1 at P30.
Did not record from CA1.
Mouse 14 was not recorded.
The electrode is 3 months old. Gave 1.2 g of food.
The recording rig is 2 years old.
Used a P200 pipette and 3 M KCl for the recording.
Room at 72 F, 25 G needle, 2 g of agar.
Reference screw over the cerebellum.
The probe was borrowed from the Cajal Lab.
Sorted by Marie Curie. Surgery performed by Pierre Curie.
The session was run by Bonsai.
Human error: the cat command overwrote the log.
Stimuli were recordings of rat vocalizations.
The intruder was a male CD-1 mouse. He was 5 months old.
Saved the data to S1 drive, see figure S2. Recording with Kilosort V2.
Headstage on port A1, recording fine.
Registered the recording to the mouse brain atlas.
Channel 12, 30 kHz, day 3, session 2.
~~mouse 12, male~~ <!-- rat 7, female -->
Curie et al. recorded from CA1 in male rats.
Sex M/F, P?
Pups were born 3 Dec 2023 to this female.
A man came in during the recording.
The mouse stopped working, so the recording was started from the keyboard.
The microdrive weighs 2.1 g.
A 3 month old electrode was used for the recording.
Recording 3 of 5, 10 min, 2 days after the last.
Fiber over VTA for stimulation during the recording.
Lab meeting at 3. The Core Lab was closed?
The mouse ran 40 laps if I remember right.
""".strip().split("\n")


def facts(text, subject_id=None):
    claims = prose_claims(text.replace("\\n", "\n"), "notes.txt", None, subject_id)
    return "|".join(f"{SHORT.get(c.field, c.field)}={SPECIES.get(c.text, c.text)}" for c in claims)


@pytest.mark.parametrize("case", STATED)
def test_stated_facts_are_read(case):
    text, expected = case.split(" => ")
    assert facts(text) == expected


@pytest.mark.parametrize("text", NOTHING)
def test_nothing_is_invented(text):
    assert facts(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "m12, F, P60\nm13, M, P70",
        "m12 (F, P60) and m13 (M, P70)",
        "Animal m12 is female. She is P60.\n\nAnimal m13 is male. He is P70.",
        "## Animal m12\nfemale, P60\n## Animal m13\nmale, P70",
    ],
)
def test_two_animals_are_never_mixed(text):
    assert facts(text) == facts(text, "m99") == "id=m12|id=m13"
    assert facts(text, "M13") == "id=m13|sex=M|age=P70D"


def test_a_claim_cites_its_own_line_and_sentence():
    text = "Day 3\n\nAll went well. We recorded from a\nfemale mouse, born 03/04/2023. The end."
    sex, _, birth = prose_claims(text, "notes.txt", None, None)
    assert (sex.source, sex.confidence) == ("notes.txt:4", "medium")
    assert sex.quote == "We recorded from a female mouse, born 03/04/2023."
    assert (birth.value, birth.choices) == (None, ["2023-03-04", "2023-04-03"])
    assert prose_claims(text, "notes.txt", "day_first", None)[2].value == "2023-04-03"


def test_an_impossible_birth_date_is_a_problem():
    (claim,) = prose_claims("Born 31 Feb 2023", "notes.txt", None, None)
    assert (claim.value, claim.problem) == (None, "there is no such day")


WORDS = sorted({word for case in STATED + NOTHING for word in case.split()} | set("\n(),;.?#"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=40).map(" ".join))
def test_any_text_gives_claims_on_lines_that_exist(text):
    for claim in prose_claims(text, "n", None, None):
        assert 1 <= int(claim.source[2:]) <= text.count("\n") + 1
        assert claim.value or claim.choices or claim.problem
