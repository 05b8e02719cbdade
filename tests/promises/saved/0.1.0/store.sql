BEGIN TRANSACTION;
CREATE TABLE acquisitions (disk TEXT PRIMARY KEY, until REAL NOT NULL);
CREATE TABLE chat (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            speaker TEXT NOT NULL,
            text TEXT NOT NULL
        );
INSERT INTO "chat" VALUES(1,'9c7a7b166b0a','conversation','Open Ephys, 2 channels, 30 kHz, 0.1 s.
From notes.md: demo-01, Mus musculus, female, and 6 more (/status).
The recording implies UTC-05:00, but the time zone is set to Europe/Berlin.');
INSERT INTO "chat" VALUES(2,'9c7a7b166b0a','conversation','How old was demo-01? An age or a birth date will do.');
INSERT INTO "chat" VALUES(3,'9c7a7b166b0a','conversion','Wrote and verified /data/example-lab/nwb/day1.nwb (252 kB).');
INSERT INTO "chat" VALUES(4,'9c7a7b166b0a','conversion','The NWB output holds all of the data in 14 source files. Keep the notes: their text is not copied.');
INSERT INTO "chat" VALUES(5,'9c7a7b166b0a','evaluation','day1.nwb is not ready for DANDI: 1 critical issue, 2 warnings, 3 suggestions. Subject is missing age and date_of_birth.');
INSERT INTO "chat" VALUES(6,'9c7a7b166b0a','user','8 weeks');
INSERT INTO "chat" VALUES(7,'9c7a7b166b0a','conversation','Understood: age P56D.');
INSERT INTO "chat" VALUES(8,'9c7a7b166b0a','conversation','I have all that DANDI needs about the subject.');
INSERT INTO "chat" VALUES(9,'9c7a7b166b0a','evaluation','day1.nwb passes DANDI''s checks: 0 critical issues, 3 warnings, 3 suggestions. age "P56D" is under 6 months. Use the id on the cage card. /acquisition/ElectricalSeries_Rhythm_Data/starting_time/rate "30000.0" is under 40000.');
CREATE TABLE history (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            body TEXT NOT NULL
        );
INSERT INTO "history" VALUES(1,'9c7a7b166b0a','{"at": "2026-12-25T06:03:18+00:00", "agent": "conversation", "action": "Open", "outcome": "done", "seconds": 0.18}');
INSERT INTO "history" VALUES(2,'9c7a7b166b0a','{"at": "2026-12-25T06:03:18+00:00", "agent": "conversion", "action": "Launch", "outcome": "done", "seconds": 0.01}');
INSERT INTO "history" VALUES(3,'9c7a7b166b0a','{"at": "2026-12-25T06:03:18+00:00", "agent": "conversion", "action": "Write", "outcome": "done", "seconds": 3.024}');
INSERT INTO "history" VALUES(4,'9c7a7b166b0a','{"at": "2026-12-25T06:03:21+00:00", "agent": "evaluation", "action": "Evaluate", "outcome": "done", "seconds": 1.283}');
INSERT INTO "history" VALUES(5,'9c7a7b166b0a','{"at": "2026-12-25T06:03:23+00:00", "agent": "conversation", "action": "Say", "outcome": "done", "seconds": 0.014}');
INSERT INTO "history" VALUES(6,'9c7a7b166b0a','{"at": "2026-12-25T06:03:23+00:00", "agent": "conversion", "action": "Launch", "outcome": "done", "seconds": 0.004}');
INSERT INTO "history" VALUES(7,'9c7a7b166b0a','{"at": "2026-12-25T06:03:23+00:00", "agent": "conversion", "action": "Write", "outcome": "done", "seconds": 0.05}');
INSERT INTO "history" VALUES(8,'9c7a7b166b0a','{"at": "2026-12-25T06:03:23+00:00", "agent": "evaluation", "action": "Evaluate", "outcome": "done", "seconds": 0.834}');
CREATE TABLE incidents (id TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE leases (
            session_id TEXT PRIMARY KEY REFERENCES sessions (id),
            host TEXT NOT NULL,
            pid INTEGER NOT NULL,
            born REAL NOT NULL,
            heartbeat REAL NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            progress TEXT NOT NULL DEFAULT '{}'
        );
CREATE TABLE library (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            field TEXT NOT NULL,
            session_id TEXT NOT NULL,
            forgotten INTEGER NOT NULL DEFAULT 0,
            body TEXT NOT NULL,
            UNIQUE (kind, key, field, session_id)
        );
INSERT INTO "library" VALUES(1,'people','lastname, firstname','name','',0,'{"kind": "people", "name": "Lastname, Firstname", "field": "name", "value": "Lastname, Firstname", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(2,'people','lastname, firstname','aliases','',0,'{"kind": "people", "name": "Lastname, Firstname", "field": "aliases", "value": ["FL"], "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(3,'lab','example lab','name','',0,'{"kind": "lab", "name": "Example Lab", "field": "name", "value": "Example Lab", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(4,'lab','example lab','institution','',0,'{"kind": "lab", "name": "Example Lab", "field": "institution", "value": "Example University", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(5,'lab','example lab','lab','',0,'{"kind": "lab", "name": "Example Lab", "field": "lab", "value": "Example Lab", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(7,'protocols','head plate','surgery','',0,'{"kind": "protocols", "name": "Head plate", "field": "surgery", "value": "Titanium plate over left V1", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(8,'subjects','007','name','',0,'{"kind": "subjects", "name": "007", "field": "name", "value": "007", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(9,'subjects','007','species','',0,'{"kind": "subjects", "name": "007", "field": "species", "value": "Rattus norvegicus", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(10,'subjects','007','age','',0,'{"kind": "subjects", "name": "007", "field": "age", "value": "P60D on 2024-03-05", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(11,'protocols','head plate','name','',0,'{"kind": "protocols", "name": "Head plate", "field": "name", "value": "Head plate", "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
INSERT INTO "library" VALUES(12,'subjects','007','protocols','',0,'{"kind": "subjects", "name": "007", "field": "protocols", "value": ["Head plate"], "source": "edited in the library", "session_id": "", "day": "", "number": 0}');
CREATE TABLE messages (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            sender TEXT NOT NULL,
            recipient TEXT NOT NULL,
            body TEXT NOT NULL
        );
INSERT INTO "messages" VALUES(1,'27061ee6fb0d','assistant','user','{"id": "27061ee6fb0d", "sender": "assistant", "to": "user", "text": "Day 1 is converted.", "sent_at": "2026-12-25T06:03:27+00:00", "read": false}');
CREATE TABLE read_marks (
            reader TEXT NOT NULL,
            message_id TEXT NOT NULL,
            PRIMARY KEY (reader, message_id)
        );
CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            place BLOB NOT NULL,
            output BLOB NOT NULL,
            changes INTEGER NOT NULL,
            due REAL,
            asking INTEGER NOT NULL DEFAULT 0,
            troubled INTEGER NOT NULL DEFAULT 0,
            body TEXT NOT NULL
        );
INSERT INTO "sessions" VALUES('9c7a7b166b0a',X'2F646174612F6578616D706C652D6C61622F7269672F64617931002F646174612F6578616D706C652D6C61622F6E776200',X'2F646174612F6578616D706C652D6C61622F6E77620064617931',12,NULL,0,0,'{"id": "9c7a7b166b0a", "dataset": {"dataset_path": "/data/example-lab/rig/day1", "format": "openephys-binary", "total_size_bytes": 64814, "file_count": 14, "channel_count": 2, "sampling_rate_hz": 30000.0, "duration_seconds": 0.1, "metadata_files": ["/data/example-lab/rig/day1/notes.md"], "problems": []}, "output_dir": "/data/example-lab/nwb", "name": "day1", "stage": "completed", "revision": 3, "finished_revision": 3, "fingerprint": "40ca70527127ecc0692d3bd15699e50b36c615175780bb4d5775c196315f70d7", "written_fingerprint": "40ca70527127ecc0692d3bd15699e50b36c615175780bb4d5775c196315f70d7", "timezone": "Europe/Berlin", "overwrite": false, "watched": false, "use_model": false, "sheet": null, "compression": null, "zarr": false, "preview": false, "reader_options": {}, "reader_questions": [], "examination": null, "offers": [], "evidence": {"claims": [{"value": "demo-01", "confidence": "high", "source": "notes.md:5", "quote": "Subject ID: demo-01", "field": "subject_id", "choices": [], "problem": null}, {"value": "Mus musculus", "confidence": "high", "source": "notes.md:6", "quote": "Species: mouse", "field": "species", "choices": [], "problem": null}, {"value": "F", "confidence": "high", "source": "notes.md:7", "quote": "Sex: female", "field": "sex", "choices": [], "problem": null}, {"value": "C57BL/6J", "confidence": "high", "source": "notes.md:8", "quote": "Strain: C57BL/6J", "field": "strain", "choices": [], "problem": null}, {"value": "CA1", "confidence": "low", "source": "notes.md:9", "quote": "Location: CA1", "field": "recording_location", "choices": [], "problem": null}, {"value": "demo-session-01", "confidence": "high", "source": "notes.md:10", "quote": "Session ID: demo-session-01", "field": "session_id", "choices": [], "problem": null}, {"value": "Simulated spikes on noise, with one TTL pulse a second", "confidence": "high", "source": "notes.md:11", "quote": "Description: Simulated spikes on noise, with one TTL pulse a second", "field": "description", "choices": [], "problem": null}, {"value": "A simulated recording for trying nwbtui", "confidence": "high", "source": "notes.md:12", "quote": "Experiment description: A simulated recording for trying nwbtui", "field": "experiment_description", "choices": [], "problem": null}, {"value": ["simulated", "demo"], "confidence": "high", "source": "notes.md:13", "quote": "Keywords: simulated, demo", "field": "keywords", "choices": [], "problem": null}, {"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "field": "device_name", "choices": [], "problem": null}, {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "field": "manufacturer", "choices": [], "problem": null}, {"value": "Recording: Open Ephys, 2 channels, 30 kHz, 0.1 s.", "confidence": "default", "source": "header", "quote": null, "field": "description", "choices": [], "problem": null}, {"value": "day1", "confidence": "default", "source": "the recording''s name", "quote": "day1", "field": "session_id", "choices": [], "problem": null}, {"value": "Example Lab", "confidence": "high", "source": "settings", "quote": "lab = \"Example Lab\"", "field": "lab", "choices": [], "problem": null}, {"value": "Example University", "confidence": "high", "source": "settings", "quote": "institution = \"Example University\"", "field": "institution", "choices": [], "problem": null}], "starts": {"": {"moment": "2024-03-05T19:30:15.250000+00:00", "choices": [], "offset_minutes": -300, "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250"}}, "warnings": []}, "headers": {"claims": [{"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "field": "device_name", "choices": [], "problem": null}, {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "field": "manufacturer", "choices": [], "problem": null}, {"value": "Recording: Open Ephys, 2 channels, 30 kHz, 0.1 s.", "confidence": "default", "source": "header", "quote": null, "field": "description", "choices": [], "problem": null}, {"value": "day1", "confidence": "default", "source": "the recording''s name", "quote": "day1", "field": "session_id", "choices": [], "problem": null}], "starts": {"": {"moment": "2024-03-05T19:30:15.250000+00:00", "choices": [], "offset_minutes": -300, "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250"}}, "warnings": []}, "model_claims": [], "draft": [], "tokens": {"sent": 0, "received": 0}, "given": {"age": {"value": "P56D", "confidence": "high", "source": "user", "quote": "8 weeks", "field": "age", "choices": [], "problem": null}, "experimenter": {"value": ["Lastname, Firstname"], "confidence": "high", "source": "user", "quote": "Lastname, Firstname", "field": "experimenter", "choices": [], "problem": null}}, "given_warnings": {}, "skipped": [], "undo": [{"given": {}, "given_warnings": {}, "skipped": [], "timezone": "Europe/Berlin", "reader_options": {}}], "metadata": {"subject_id": {"value": "demo-01", "confidence": "high", "source": "notes.md:5", "quote": "Subject ID: demo-01"}, "species": {"value": "Mus musculus", "confidence": "high", "source": "notes.md:6", "quote": "Species: mouse"}, "age": {"value": "P56D", "confidence": "high", "source": "user", "quote": "8 weeks"}, "sex": {"value": "F", "confidence": "high", "source": "notes.md:7", "quote": "Sex: female"}, "session_start_time": {"value": "2024-03-05T20:30:15.250000+01:00", "confidence": "high", "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250"}, "experimenter": {"value": ["Lastname, Firstname"], "confidence": "high", "source": "user", "quote": "Lastname, Firstname"}, "device_name": {"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\""}, "manufacturer": {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\""}, "recording_location": {"value": "CA1", "confidence": "low", "source": "notes.md:9", "quote": "Location: CA1"}, "description": {"value": "Simulated spikes on noise, with one TTL pulse a second", "confidence": "high", "source": "notes.md:11", "quote": "Description: Simulated spikes on noise, with one TTL pulse a second"}, "strain": {"value": "C57BL/6J", "confidence": "high", "source": "notes.md:8", "quote": "Strain: C57BL/6J"}, "institution": {"value": "Example University", "confidence": "high", "source": "settings", "quote": "institution = \"Example University\""}, "lab": {"value": "Example Lab", "confidence": "high", "source": "settings", "quote": "lab = \"Example Lab\""}, "session_id": {"value": "demo-session-01", "confidence": "high", "source": "notes.md:10", "quote": "Session ID: demo-session-01"}, "experiment_description": {"value": "A simulated recording for trying nwbtui", "confidence": "high", "source": "notes.md:12", "quote": "Experiment description: A simulated recording for trying nwbtui"}, "keywords": {"value": ["simulated", "demo"], "confidence": "high", "source": "notes.md:13", "quote": "Keywords: simulated, demo"}}, "questions": [], "start_times": {"": "2024-03-05T20:30:15.250000+01:00"}, "timezone_used": "Europe/Berlin, as you set it", "metadata_warnings": ["The recording implies UTC-05:00, but the time zone is set to Europe/Berlin."], "outputs": [{"label": "", "path": "/data/example-lab/nwb/day1.nwb", "verified": true, "stamp": "260277:1710000000000000000", "applied": {"subject_id": "demo-01", "species": "Mus musculus", "age": "P56D", "sex": "F", "device_name": "Acquisition Board", "manufacturer": "Open Ephys", "recording_location": "CA1", "description": "Simulated spikes on noise, with one TTL pulse a second", "strain": "C57BL/6J", "institution": "Example University", "lab": "Example Lab", "session_id": "demo-session-01", "experiment_description": "A simulated recording for trying nwbtui", "keywords": ["simulated", "demo"], "session_start_time": "2024-03-05T20:30:15.250000+01:00", "experimenter": ["Lastname, Firstname"]}, "status": "passed_with_warnings", "summary": "day1.nwb passes DANDI''s checks: 0 critical issues, 3 warnings, 2 suggestions. age \"P56D\" is under 6 months. Use the id on the cage card. /acquisition/ElectricalSeries_Rhythm_Data/starting_time/rate \"30000.0\" is under 40000."}], "receipt": {"holds_all_data": true, "statement": "The NWB output holds all of the data in 14 source files. Keep the notes: their text is not copied.", "losses": [], "files": [{"path": "/data/example-lab/rig/day1/notes.md", "fate": "metadata", "reason": "notes: their values are in the file, their text is not", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/continuous.dat", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/sample_numbers.npy", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/timestamps.npy", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/full_words.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/sample_numbers.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/states.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/timestamps.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/sample_numbers.npy", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/text.npy", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/timestamps.npy", "fate": "converted", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/structure.oebin", "fate": "metadata", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/sync_messages.txt", "fate": "metadata", "reason": "", "left_behind": false}, {"path": "/data/example-lab/rig/day1/Record Node 101/settings.xml", "fate": "metadata", "reason": "", "left_behind": false}]}, "data_warnings": [], "error": null, "retry_at": null, "retries": 0, "failures": 0, "failed_at": 0.0, "dismissed": false, "output_mount": "/"}');
CREATE TABLE sightings (
            path BLOB NOT NULL,
            output BLOB NOT NULL,
            changes INTEGER NOT NULL,
            format TEXT NOT NULL,
            state TEXT NOT NULL,
            detail TEXT NOT NULL,
            session_id TEXT,
            data TEXT NOT NULL,
            notes TEXT NOT NULL,
            told TEXT NOT NULL,
            PRIMARY KEY (path, output)
        );
CREATE TABLE tasks (
            id TEXT PRIMARY KEY,
            session_id TEXT,
            owner TEXT,
            open INTEGER NOT NULL,
            body TEXT NOT NULL
        );
INSERT INTO "tasks" VALUES('c49ae02ddfdb',NULL,'user',1,'{"id": "c49ae02ddfdb", "subject": "Check the probe map", "description": "Against the rig''s log.", "creator": "assistant", "owner": "user", "status": "pending", "blocked_by": [], "waiting_for": [], "blocks": [], "created_at": "2026-12-25T06:03:27+00:00", "updated_at": "2026-12-25T06:03:27+00:00", "question": null, "session_id": null, "dataset_path": null, "output_dir": null}');
INSERT INTO "tasks" VALUES('88a075b4bf73',NULL,NULL,1,'{"id": "88a075b4bf73", "subject": "Upload day 1", "description": "", "creator": "user", "owner": null, "status": "pending", "blocked_by": ["c49ae02ddfdb"], "waiting_for": [], "blocks": [], "created_at": "2026-12-25T06:03:27+00:00", "updated_at": "2026-12-25T06:03:27+00:00", "question": null, "session_id": null, "dataset_path": null, "output_dir": null}');
CREATE TABLE watchers (
            id TEXT PRIMARY KEY,
            folder BLOB NOT NULL,
            output BLOB NOT NULL,
            host TEXT NOT NULL,
            pid INTEGER NOT NULL,
            born REAL NOT NULL,
            heartbeat REAL NOT NULL
        );
CREATE INDEX sessions_by_place ON sessions (place);
CREATE INDEX sessions_by_output ON sessions (output);
CREATE INDEX sessions_by_change ON sessions (changes);
CREATE INDEX sessions_due ON sessions (due) WHERE due IS NOT NULL;
CREATE INDEX sessions_asking ON sessions (asking) WHERE asking = 1;
CREATE INDEX sessions_troubled ON sessions (troubled) WHERE troubled = 1;
CREATE INDEX sightings_by_change ON sightings (changes);
CREATE INDEX chat_by_session ON chat (session_id, number);
CREATE INDEX history_by_session ON history (session_id, number);
CREATE INDEX library_by_session ON library (session_id);
CREATE INDEX messages_by_recipient ON messages (recipient, number);
CREATE INDEX tasks_by_session ON tasks (session_id);
CREATE INDEX tasks_open ON tasks (open) WHERE open = 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('library',12);
COMMIT;
PRAGMA user_version = 1;
