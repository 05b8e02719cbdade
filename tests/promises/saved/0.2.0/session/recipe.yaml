version: 1
sessions: "{subject_id}/*"
locations: {imec0: VISp, imec1: CA1}
lines:
  camera: {stream: nidq, line: 1}
  lick: {stream: nidq, line: 2}
  reward: {stream: nidq, line: 3}
  trial_start: {stream: nidq, line: 4}
sources:
  - files: "**/kilosort4"
    format: kilosort
  - files: "*_task.csv"
    format: trials
    start: t_begin
    stop: t_finish
    times: [t_water]
    time_unit: ms
    sync: {line: trial_start, column: t_begin}
  - files: "*.mp4"
    sync: {line: camera}
  - files: "*DLC*.csv"
    sync: {line: camera}
