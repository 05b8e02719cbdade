# Made-up notes, model-written and model-labelled. `stated` is all that each says about its subject.
# These were kept aside while the reader was tuned: do not tune on them.
- file: notes.txt
  text: |
    Second session with mouse TR08. He is a 13-week-old male, and weighs 26.4 g. We recorded in the
    superior colliculus for about 50 minutes.
  stated: {subject_id: TR08, species: Mus musculus, sex: M, age: P91D, weight: 26.4 g, recording_location: superior colliculus}
- file: lab_book.md
  text: |
    ### Animal
    * Number: 30541
    * Sex: ♂
    * Born: 14 Oct 2023
    * Strain: C57BL/6N
    ### Stimulus
    * Type: gratings
  stated: {subject_id: "30541", sex: M, date_of_birth: "2023-10-14", strain: C57BL/6N}
- file: info.yaml
  text: |
    session:
      operator: Santiago Cajal
      brain_area: CA3
    animal:
      name: 0031
      species: rat
      sex: female
      weight_g: 280
  stated: {subject_id: "0031", species: Rattus norvegicus, sex: F, weight: 280 g, experimenter: "Cajal, Santiago", recording_location: CA3}
- file: notes.txt
  text: |
    Goat anti-mouse secondary ran out. The monkey chair needs a new bolt. Female header pins on the adapter are bent.
  stated: {}
- file: colony.csv
  recording: 2024-03-05_q21_run1
  text: |
    Mouse,Cage,Gender,Birth date,Genotype
    q2,4,M,2023-11-02,wt/wt
    q21,4,F,2023-11-02,Ai32/wt
    q22,5,F,2023-11-30,Ai32/wt
  stated: {subject_id: q21, species: Mus musculus, sex: F, date_of_birth: "2023-11-02", genotype: Ai32/wt}
- file: notes.txt
  text: |
    rat 17b - male - 5 months - 505g
    linear track, 3 sleep epochs
  stated: {subject_id: 17b, species: Rattus norvegicus, sex: M, age: P5M, weight: 505 g}
- file: session.json
  text: |
    {"Subject": {"SubjectID": "fly12", "Species": "Drosophila melanogaster", "Sex": "F", "Age": "4 days"},
     "Rig": {"Name": "ball2"}, "Experimenter": ["Curie, Marie"]}
  stated: {subject_id: fly12, species: Drosophila melanogaster, sex: F, age: P4D, experimenter: "Curie, Marie"}
- file: notes.md
  text: |
    The animal was a female Long-Evans rat (subject LE44), 6 months of age. Virus was injected into the VTA at
    10 weeks; today's electrodes were in the nucleus accumbens.
  stated: {subject_id: LE44, species: Rattus norvegicus, sex: F, age: P6M, strain: Long-Evans, recording_location: nucleus accumbens}
- file: notes.txt
  text: "Mouse ID\t\t8830\nSex\t\tF\nDOB\t\t25/11/2023\nWeight\t\t20,9 g\n"
  stated: {subject_id: "8830", species: Mus musculus, sex: F, date_of_birth: "2023-11-25", weight: 20.9 g}
- file: notes.md
  text: |
    ---
    title: Whisker session
    animal_id: W-3
    age: P35
    institution: University of Madrid
    ---
    Male mouse. Trimmed all but C2.
  stated: {subject_id: W-3, age: P35D, institution: University of Madrid, species: Mus musculus, sex: M}
- file: notes.txt
  text: |
    Not the rat from last week: this is mouse c55. Unsure whether it is male or female.
  stated: {subject_id: c55, species: Mus musculus}
- file: metadata.toml
  text: |
    lab = "Cajal Lab"
    subject.id = "G7"
    subject.species = "Meriones unguiculatus"
    subject.sex = "male"
    subject.age = "18 weeks"
  stated: {subject_id: G7, species: Meriones unguiculatus, sex: M, age: P126D, lab: Cajal Lab}
- file: notes.txt
  text: |
    Animal: PV113
    P90 female PV-Cre mouse, awake on the wheel. Neuropixels in VISp.
  stated: {subject_id: PV113, species: Mus musculus, sex: F, age: P90D, genotype: PV-Cre, recording_location: VISp}
- file: log.md
  recording: h2_2024-03-05
  text: |
    | animal | sex | dob | species |
    |:--|:--|:--|:--|
    | h1 | M | 2023-12-11 | mouse |
    | h2 | F | 2023-12-12 | mouse |
  stated: {subject_id: h2, sex: F, date_of_birth: "2023-12-12", species: Mus musculus}
- file: notes.txt
  text: |
    Marie Curie ran the session. The subject, a 2-year-old female ferret called F1902, did 212 trials.
  stated: {subject_id: F1902, species: Mustela putorius, sex: F, age: P2Y, experimenter: "Curie, Marie"}
- file: README
  text: |
    subject_id=a009
    species=Mus musculus
    sex=unknown
    age=P14D
  stated: {subject_id: a009, species: Mus musculus, sex: U, age: P14D}
- file: notes.txt
  text: |
    Baseline weight before restriction was 28 g. Mouse 6012 had its craniotomy 2 days ago. Its cage mate, a male, is next.
  stated: {subject_id: "6012", species: Mus musculus}
- file: sheet.tsv
  text: "Recording sheet\t\n\t\nAnimal no.\t0450\nSpecies\tRat\nSex\tMale\nAge (days)\t75\nRecorded by\tSantiago Cajal\n"
  stated: {subject_id: "0450", species: Rattus norvegicus, sex: M, age: P75D, experimenter: "Cajal, Santiago"}
- file: notes.md
  text: |
    > Mouse ID: 7001, male, DOB 2023-12-24

    Recording site was dorsal CA1. Ripples were clear from 1200 um.
  stated: {subject_id: "7001", species: Mus musculus, sex: M, date_of_birth: "2023-12-24", recording_location: CA1}
- file: notes.txt
  text: |
    Pup from litter 4, postnatal day 12, female mouse, 6.1 g. The dam is 5 months old.
  stated: {species: Mus musculus, sex: F, age: P12D, weight: 6.1 g}
- file: notes.txt
  text: |
    Species : Macaca fascicularis
    Subject name : Bo
    Gender : M
    Age : 9 y
    Body weight : 7.8kg
  stated: {subject_id: Bo, species: Macaca fascicularis, sex: M, age: P9Y, weight: 7.8 kg}
- file: notes.txt
  text: |
    Today's mouse is X301 (C57BL/6J, male, born 2023-11-08). Sleep recording, 4 hours, home cage.
  stated: {subject_id: X301, species: Mus musculus, sex: M, strain: C57BL/6J, date_of_birth: "2023-11-08"}
