version: 1
lab:
  Example Lab:
    lab: Example Lab
    institution: Example University
people:
  Lastname, Firstname:
    aliases:
    - FL
subjects:
  '007':
    species: Rattus norvegicus
    age: P60D on 2024-03-05
    protocols:
    - Head plate
protocols:
  Head plate:
    surgery: Titanium plate over left V1
