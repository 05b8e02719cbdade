# Made-up notes, model-written and model-labelled. `stated` is all that each says about its subject.
- file: notes.md
  text: |
    # m12, day 3
    - **Animal ID:** m12
    - **Species:** mouse
    - **Sex:** female
    - **Age:** P60
    - **Brain region:** CA1
  stated: {subject_id: m12, species: Mus musculus, sex: F, age: P60D, recording_location: CA1}
- file: notes.txt
  text: |
    Recorded from CA1 of a 10-week-old male C57BL/6J mouse (ID 4471). Ran 40 laps. Ground wire was loose at first.
  stated: {subject_id: "4471", species: Mus musculus, sex: M, age: P70D, strain: C57BL/6J, recording_location: CA1}
- file: README.txt
  text: |
    Rat R203, male Long-Evans, 4 months old, weighed 412 g this morning.
    Tetrodes are in CA3. Tetrode 4 is dead.
  stated: {subject_id: R203, species: Rattus norvegicus, sex: M, age: P4M, strain: Long-Evans, weight: 412 g, recording_location: CA3}
- file: subject.yaml
  text: |
    subject:
      id: 007
      species: Mus musculus
      sex: F
      age: 5mo # roughly
      genotype: Pvalb-IRES-Cre/wt
  stated: {subject_id: "007", species: Mus musculus, sex: F, age: P5M, genotype: Pvalb-IRES-Cre/wt}
- file: meta.json
  text: |
    {"animal": {"name": "KS023", "species": "mouse", "sex": "M", "dob": "2023-11-19"},
     "camera": {"name": "side", "id": 2}, "lab": "Curie Lab"}
  stated: {subject_id: KS023, species: Mus musculus, sex: M, date_of_birth: "2023-11-19", lab: Curie Lab}
- file: session.toml
  text: |
    experimenter = "Marie Curie"
    institution = "University of Paris"
    [subject]
    subject_id = "z14"
    species = "zebrafish"
    age = "6 days"
  stated: {subject_id: z14, species: Danio rerio, age: P6D, experimenter: "Curie, Marie", institution: University of Paris}
- file: animals.csv
  recording: m14_2024-03-05
  text: |
    Animal ID,Sex,DOB,Strain
    m12,F,2023-12-03,C57BL/6J
    m14,M,2023-12-20,BALB/c
    m140,F,2024-01-02,C57BL/6J
  stated: {subject_id: m14, sex: M, date_of_birth: "2023-12-20", strain: BALB/c}
- file: notes.txt
  text: |
    Stained with rat anti-GFP afterwards. The computer mouse froze twice. Used the male connector on port B.
  stated: {}
- file: notes.md
  text: |
    ---
    subject: ferret-09
    species: ferret
    sex: female
    ---
    Tones from 1 to 32 kHz. Nothing unusual.
  stated: {subject_id: ferret-09, species: Mustela putorius, sex: F}
- file: notes.md
  text: |
    | Field | Value |
    |---|---|
    | Mouse | AB-102 |
    | Gender | Male |
    | Age | 12 weeks |
    | Weight | 27.1 g |
  stated: {subject_id: AB-102, species: Mus musculus, sex: M, age: P84D, weight: 27.1 g}
- file: log.txt
  text: |
    mouse 5521, F, P45, 18.2g
    probe down to 2400 um, waited 20 min
  stated: {subject_id: "5521", species: Mus musculus, sex: F, age: P45D, weight: 18.2 g}
- file: notes.txt
  text: |
    Today we recorded from mouse GC17, a female born on 3 December 2023. She was implanted at P45 and has
    recovered well. Her mother was a Sst-Cre.
  stated: {subject_id: GC17, species: Mus musculus, sex: F, date_of_birth: "2023-12-03"}
- file: notes.txt
  text: |
    Subject: 88
    Sex: TBD
    Species: n/a
    Age: ?
  stated: {subject_id: "88"}
- file: notes.txt
  text: |
    injected 2/3/2024 in V1, DOB 11/19/2023
  stated: {date_of_birth: "2023-11-19"}
- file: info.txt
  text: |
    ANIMAL = T-44
    SPECIES = RAT
    SEX = M
    AGE = 90 DAYS
    OPERATOR = Cajal, Santiago
  stated: {subject_id: T-44, species: Rattus norvegicus, sex: M, age: P90D, experimenter: "Cajal, Santiago"}
- file: notes.md
  text: |
    ## Session
    The subject is an adult rhesus macaque, male, 7 years old, weighing 9.4 kg. Fixation was poor in block 2.
  stated: {species: Macaca mulatta, sex: M, age: P7Y, weight: 9.4 kg}
- file: sessions.tsv
  recording: b7_2024-03-05
  text: "subject\tdate\tweight (g)\tregion\nb7\t2024-03-04\t24.1\tCA1\nb7\t2024-03-05\t23.6\tCA3\nb8\t2024-03-05\t29.0\tCA1\n"
  stated: {subject_id: b7, weight: 23.6 g, recording_location: CA3}
- file: notes.txt
  text: |
    We used the female, not the male. Mouse ID is 3310. About 8 wk old.
  stated: {subject_id: "3310", species: Mus musculus, sex: F, age: P56D}
- file: metadata.yml
  text: |
    NWBFile:
      experimenter:
        - Curie, Marie
      institution: University of Paris
    Subject:
      subject_id: rat_5
      species: Rattus norvegicus
      age: P120D
      sex: M
      weight: 0.35 kg
  stated: {subject_id: rat_5, species: Rattus norvegicus, sex: M, age: P120D, weight: 0.35 kg, experimenter: "Curie, Marie", institution: University of Paris}
- file: notes.md
  text: |
    # Rig 2 notes
    Animal: V22 (female, P72)
    Target: primary visual cortex

    ## Surgery
    Date: 2024-02-10
    Weight: 19 g
    Virus: AAV9 from rabbit kidney cells
  stated: {subject_id: V22, sex: F, age: P72D, recording_location: VISp}
- file: notes.txt
  text: |
    Saline test, no animal. Tomorrow we will try a male rat, probably 3 months old.
  stated: {}
- file: Tiere.csv
  recording: sub-k3
  text: |
    Colony sheet, room 2;;;
    ;;;
    ID;Species;Sex;Weight
    k2;mouse;m;28,0 g
    k3;mouse;f;21,5 g
  stated: {subject_id: k3, species: Mus musculus, sex: F, weight: 21.5 g}
- file: notes.txt
  text: |
    Recording by Marie Curie. Male marmoset, 3 years old. Array in area MT. Juice reward 0.2 ml.
  stated: {species: Callithrix jacchus, sex: M, age: P3Y, experimenter: "Curie, Marie", recording_location: MT}
- file: notes.md
  text: |
    **Mouse ID: *4471***
    DOB: 2023-10-30 | Sex: M
  stated: {subject_id: "4471", species: Mus musculus, date_of_birth: "2023-10-30", sex: M}
- file: notes.txt
  text: |
    Resident-intruder test. The recorded mouse, id J9, is a 14 week old male. The intruder was a 6 week old BALB/c female.
  stated: {subject_id: J9, species: Mus musculus, sex: M, age: P98D}
- file: subject.json
  text: |
    {"subject.id": "0042", "subject.sex": "female", "subject.species": "Rattus norvegicus", "subject.age": "P3M", "weight": null}
  stated: {subject_id: "0042", sex: F, species: Rattus norvegicus, age: P3M}
- file: notes.txt
  text: |
    Animal w31 was head-fixed and awake. Age: 8-10 weeks. Probe inserted into the dentate gyrus.
  stated: {subject_id: w31, age: P56D/P70D, recording_location: DG}
- file: notes.md
  text: |
    | Mouse ID | Sex | Age (weeks) | Genotype |
    | --- | --- | --- | --- |
    | 9912 | F | 11 | Vip-Cre |
  stated: {subject_id: "9912", species: Mus musculus, sex: F, age: P77D, genotype: Vip-Cre}
- file: notes.txt
  text: |
    Slices from a P21 Sprague-Dawley rat (female). Cells patched in CA1. ACSF bubbled for 30 min.
  stated: {species: Rattus norvegicus, sex: F, age: P21D, strain: Sprague-Dawley, recording_location: CA1}
- file: subject.csv
  text: |
    Subject ID,007
    Species,mouse
    Sex,male
    Date of birth,19 Nov 2023
  stated: {subject_id: "007", species: Mus musculus, sex: M, date_of_birth: "2023-11-19"}
- file: notes.txt
  text: |
    1. subject - HP04
    2. sex - female
    3. strain - C57BL/6J
    4. weight - 22 g
  stated: {subject_id: HP04, sex: F, strain: C57BL/6J, weight: 22 g}
- file: notes.md
  text: |
    Water restricted for 5 days. The electrode is 3 months old and its impedance has risen. Gave 1.2 g of food.
    Subject ID: e6
  stated: {subject_id: e6}
- file: experiment.yaml
  text: |
    mouse_id: 61234
    gender: f
    date_of_birth: 2023-09-14
    probes:
      - id: 18194814
        location: VISp
  stated: {subject_id: "61234", species: Mus musculus, sex: F, date_of_birth: "2023-09-14", recording_location: VISp}
- file: notes.txt
  text: |
    Zebra finch b22o4, male, 120 days old. Sang about 300 motifs. A female was shown in the second half.
  stated: {subject_id: b22o4, species: Taeniopygia guttata, sex: M, age: P120D}
- file: notes.txt
  text: |
    Experimenters: Marie Curie and Pierre Curie
    Lab: Curie Lab
    Animal name: Pip
    Organism: Mus musculus
  stated: {subject_id: Pip, species: Mus musculus, lab: Curie Lab, experimenter: "Curie, Marie; Curie, Pierre"}
- file: notes.txt
  text: |
    The mouse (LM-7) weighed 24.3 g and was three months old at the time of recording. Sex was not checked.
  stated: {subject_id: LM-7, species: Mus musculus, weight: 24.3 g, age: P3M}
- file: participants.tsv
  recording: sub-02
  text: "participant_id\tspecies\tsex\nsub-01\tmus musculus\tM\nsub-02\tmus musculus\tF\n"
  stated: {subject_id: "02", species: Mus musculus, sex: F}
- file: notes.md
  text: |
    Acute recording, urethane. Animal: male Wistar rat, 320 g, 11 weeks.
  stated: {species: Rattus norvegicus, sex: M, age: P77D, strain: Wistar, weight: 320 g}
- file: config.toml
  text: |
    [camera]
    id = "cam0"
    age = 3
    [animal]
    id = "0815"
    sex = "M"
    dob = 2023-08-15
  stated: {subject_id: "0815", sex: M, date_of_birth: "2023-08-15"}
- file: notes.txt
  text: |
    Aimed for CA1 but missed; histology pending. Mouse n41, male.
  stated: {subject_id: n41, species: Mus musculus, sex: M}
- file: notes.txt
  text: |
    ID: DA-19; species: mouse; sex: F; age: 16 wks; genotype: DAT-Cre
  stated: {subject_id: DA-19, species: Mus musculus, sex: F, age: P112D, genotype: DAT-Cre}
- file: README.md
  text: |
    # Data from the Curie Lab
    This folder holds one session from subject m77, a 9 week old female mouse. Recordings were made in the
    basolateral amygdala with a silicon probe.
  stated: {subject_id: m77, species: Mus musculus, sex: F, age: P63D, recording_location: BLA, lab: Curie Lab}
- file: trials.csv
  text: |
    trial,id,start,stop,weight
    1,4,0.5,1.5,0.2
    2,5,2.5,3.5,0.8
  stated: {}
- file: notes.txt
  text: |
    Mouse #2210 (♀, b. 2023-12-01). Good units on shank 2.
  stated: {subject_id: "2210", species: Mus musculus, sex: F, date_of_birth: "2023-12-01"}
