version: 1
rules:
  - name: colony id
    field: subject_id
    required: true
    pattern: 'M\d{4}'
    severity: warning
    message: Use the id on the cage card.
  - name: our species
    field: species
    allowed: [rat]
    severity: info
  - name: aged
    field: age
    range: {min: 6 months, max: 2 years}
  - name: full rate
    path: /acquisition/ElectricalSeries*/starting_time/rate
    range: {min: 40000}
