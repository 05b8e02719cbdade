"""What is remembered from one recording to the next: subjects, people, rigs and protocols."""
