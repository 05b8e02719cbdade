BEGIN TRANSACTION;
CREATE TABLE acquisitions (disk TEXT PRIMARY KEY, until REAL NOT NULL);
CREATE TABLE chat (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            speaker TEXT NOT NULL,
            text TEXT NOT NULL
        , asks INTEGER NOT NULL DEFAULT 0);
INSERT INTO "chat" VALUES(1,'1aaf8df90aa6','conversation','Open Ephys, 2 channels, 30 kHz, 0.1 s.
From notes.md: demo-01, Mus musculus, female, and 6 more (/status).
The recording implies UTC-05:00, but the time zone is set to Europe/Berlin.',0);
INSERT INTO "chat" VALUES(2,'1aaf8df90aa6','conversation','How old was demo-01? An age or a birth date will do.',1);
INSERT INTO "chat" VALUES(3,'1aaf8df90aa6','conversion','Wrote and verified /data/example-lab/nwb/day1.nwb (243 kB).',0);
INSERT INTO "chat" VALUES(4,'1aaf8df90aa6','conversion','The NWB output holds all of the data in 14 source files. This covers the folder /data/example-lab/rig/day1, and nothing beside it. Keep the notes: their text is not copied.',0);
INSERT INTO "chat" VALUES(5,'1aaf8df90aa6','evaluation','day1.nwb is not ready for DANDI: 1 critical issue, 2 warnings, 3 suggestions. The subject''s age is missing or unclear.',0);
INSERT INTO "chat" VALUES(6,'1aaf8df90aa6','user','8 weeks',0);
INSERT INTO "chat" VALUES(7,'1aaf8df90aa6','conversation','Understood: age 56 days.',0);
INSERT INTO "chat" VALUES(8,'1aaf8df90aa6','conversation','I have all that DANDI needs about the subject.',0);
INSERT INTO "chat" VALUES(9,'1aaf8df90aa6','evaluation','day1.nwb passes DANDI''s checks: 0 critical issues, 3 warnings, 3 suggestions. Lab rule: aged. Lab rule: colony id. Lab rule: full rate.',0);
CREATE TABLE history (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            body TEXT NOT NULL
        );
INSERT INTO "history" VALUES(1,'1aaf8df90aa6','{"at": "2026-12-31T04:23:19+00:00", "agent": "conversation", "action": "Open", "outcome": "done", "seconds": 0.141}');
INSERT INTO "history" VALUES(2,'1aaf8df90aa6','{"at": "2026-12-31T04:23:20+00:00", "agent": "conversion", "action": "Launch", "outcome": "done", "seconds": 0.002}');
INSERT INTO "history" VALUES(3,'1aaf8df90aa6','{"at": "2026-12-31T04:23:20+00:00", "agent": "conversion", "action": "Write", "outcome": "done", "seconds": 4.65}');
INSERT INTO "history" VALUES(4,'1aaf8df90aa6','{"at": "2026-12-31T04:23:24+00:00", "agent": "evaluation", "action": "Evaluate", "outcome": "done", "seconds": 0.367}');
INSERT INTO "history" VALUES(5,'1aaf8df90aa6','{"at": "2026-12-31T04:23:25+00:00", "agent": "conversation", "action": "Say", "outcome": "done", "seconds": 0.017}');
INSERT INTO "history" VALUES(6,'1aaf8df90aa6','{"at": "2026-12-31T04:23:25+00:00", "agent": "conversion", "action": "Launch", "outcome": "done", "seconds": 0.003}');
INSERT INTO "history" VALUES(7,'1aaf8df90aa6','{"at": "2026-12-31T04:23:25+00:00", "agent": "conversion", "action": "Write", "outcome": "done", "seconds": 0.018}');
INSERT INTO "history" VALUES(8,'1aaf8df90aa6','{"at": "2026-12-31T04:23:25+00:00", "agent": "evaluation", "action": "Evaluate", "outcome": "done", "seconds": 0.26}');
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
INSERT INTO "messages" VALUES(1,'19ad0d73ff20','assistant','user','{"id": "19ad0d73ff20", "sender": "assistant", "to": "user", "text": "Day 1 is converted.", "sent_at": "2026-12-31T04:23:27+00:00", "read": false}');
CREATE TABLE queue (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id TEXT UNIQUE,
            place BLOB UNIQUE,
            quota TEXT NOT NULL,
            asked INTEGER NOT NULL DEFAULT 0,
            request TEXT,
            failure TEXT
        );
CREATE TABLE quotas (
            name TEXT PRIMARY KEY,
            body TEXT NOT NULL,
            host TEXT,
            pid INTEGER,
            born REAL,
            since REAL
        );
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
INSERT INTO "sessions" VALUES('1aaf8df90aa6',X'2F646174612F6578616D706C652D6C61622F7269672F64617931002F646174612F6578616D706C652D6C61622F6E776200',X'2F646174612F6578616D706C652D6C61622F6E77620064617931',14,NULL,0,0,'{"timezone": "Europe/Berlin", "sheet": null, "recipe": null, "compression": null, "overwrite": false, "watched": false, "use_model": false, "zarr": false, "preview": false, "given": {"age": {"value": "P56D", "confidence": "high", "source": "user", "quote": "8 weeks", "origin": "user", "field": "age", "choices": [], "problem": null, "file": null, "line": null}, "experimenter": {"value": ["Lastname, Firstname"], "confidence": "high", "source": "user", "quote": "Lastname, Firstname", "origin": "user", "field": "experimenter", "choices": [], "problem": null, "file": null, "line": null}}, "given_warnings": {}, "skipped": [], "reader_options": {}, "folder": "/data/example-lab/rig/day1", "plan": {"recipe_path": null, "folder": null, "lines": {}, "answers": {}, "sources": [], "awaited": [], "unfinished": [], "dropped": [], "pack": false, "own_options": {}, "stamp": ""}, "source_options": {}, "from_recipe": {"claims": [], "starts": {}, "warnings": []}, "reader_questions": [], "examination": null, "offers": [], "evidence": {"claims": [{"value": "demo-01", "confidence": "high", "source": "notes.md:5", "quote": "Subject ID: demo-01", "origin": "notes", "field": "subject_id", "choices": [], "problem": null, "file": "notes.md", "line": 5}, {"value": "Mus musculus", "confidence": "high", "source": "notes.md:6", "quote": "Species: mouse", "origin": "notes", "field": "species", "choices": [], "problem": null, "file": "notes.md", "line": 6}, {"value": "F", "confidence": "high", "source": "notes.md:7", "quote": "Sex: female", "origin": "notes", "field": "sex", "choices": [], "problem": null, "file": "notes.md", "line": 7}, {"value": "C57BL/6J", "confidence": "high", "source": "notes.md:8", "quote": "Strain: C57BL/6J", "origin": "notes", "field": "strain", "choices": [], "problem": null, "file": "notes.md", "line": 8}, {"value": "CA1", "confidence": "low", "source": "notes.md:9", "quote": "Location: CA1", "origin": "notes", "field": "recording_location", "choices": [], "problem": null, "file": "notes.md", "line": 9}, {"value": "demo-session-01", "confidence": "high", "source": "notes.md:10", "quote": "Session ID: demo-session-01", "origin": "notes", "field": "session_id", "choices": [], "problem": null, "file": "notes.md", "line": 10}, {"value": "Simulated spikes on noise, with one TTL pulse a second", "confidence": "high", "source": "notes.md:11", "quote": "Description: Simulated spikes on noise, with one TTL pulse a second", "origin": "notes", "field": "description", "choices": [], "problem": null, "file": "notes.md", "line": 11}, {"value": "A simulated recording for trying nwbtui", "confidence": "high", "source": "notes.md:12", "quote": "Experiment description: A simulated recording for trying nwbtui", "origin": "notes", "field": "experiment_description", "choices": [], "problem": null, "file": "notes.md", "line": 12}, {"value": ["simulated", "demo"], "confidence": "high", "source": "notes.md:13", "quote": "Keywords: simulated, demo", "origin": "notes", "field": "keywords", "choices": [], "problem": null, "file": "notes.md", "line": 13}, {"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header", "field": "device_name", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header", "field": "manufacturer", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Recording: Open Ephys, 2 channels, 30 kHz, 0.1 s.", "confidence": "default", "source": "header", "quote": null, "origin": "header", "field": "description", "choices": [], "problem": null, "file": null, "line": null}, {"value": "day1", "confidence": "default", "source": "the recording''s name", "quote": "day1", "origin": "header", "field": "session_id", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Example Lab", "confidence": "high", "source": "settings", "quote": "lab = \"Example Lab\"", "origin": "settings", "field": "lab", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Example University", "confidence": "high", "source": "settings", "quote": "institution = \"Example University\"", "origin": "settings", "field": "institution", "choices": [], "problem": null, "file": null, "line": null}], "starts": {"": {"moment": "2024-03-05T19:30:15.250000+00:00", "choices": [], "offset_minutes": -300, "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250"}}, "warnings": []}, "headers": {"claims": [{"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header", "field": "device_name", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header", "field": "manufacturer", "choices": [], "problem": null, "file": null, "line": null}, {"value": "Recording: Open Ephys, 2 channels, 30 kHz, 0.1 s.", "confidence": "default", "source": "header", "quote": null, "origin": "header", "field": "description", "choices": [], "problem": null, "file": null, "line": null}, {"value": "day1", "confidence": "default", "source": "the recording''s name", "quote": "day1", "origin": "header", "field": "session_id", "choices": [], "problem": null, "file": null, "line": null}], "starts": {"": {"moment": "2024-03-05T19:30:15.250000+00:00", "choices": [], "offset_minutes": -300, "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250"}}, "warnings": []}, "model_claims": [], "draft": [], "metadata": {"subject_id": {"value": "demo-01", "confidence": "high", "source": "notes.md:5", "quote": "Subject ID: demo-01", "origin": "notes"}, "species": {"value": "Mus musculus", "confidence": "high", "source": "notes.md:6", "quote": "Species: mouse", "origin": "notes"}, "age": {"value": "P56D", "confidence": "high", "source": "user", "quote": "8 weeks", "origin": "user"}, "sex": {"value": "F", "confidence": "high", "source": "notes.md:7", "quote": "Sex: female", "origin": "notes"}, "session_start_time": {"value": "2024-03-05T20:30:15.250000+01:00", "confidence": "high", "source": "header: Record Node 101/experiment1/recording1/sync_messages.txt", "quote": "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709667015250", "origin": "header"}, "experimenter": {"value": ["Lastname, Firstname"], "confidence": "high", "source": "user", "quote": "Lastname, Firstname", "origin": "user"}, "device_name": {"value": "Acquisition Board", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header"}, "manufacturer": {"value": "Open Ephys", "confidence": "medium", "source": "header: Record Node 101/experiment1/recording1/structure.oebin", "quote": "\"source_processor_name\": \"Acquisition Board\"", "origin": "header"}, "recording_location": {"value": "CA1", "confidence": "low", "source": "notes.md:9", "quote": "Location: CA1", "origin": "notes"}, "description": {"value": "Simulated spikes on noise, with one TTL pulse a second", "confidence": "high", "source": "notes.md:11", "quote": "Description: Simulated spikes on noise, with one TTL pulse a second", "origin": "notes"}, "strain": {"value": "C57BL/6J", "confidence": "high", "source": "notes.md:8", "quote": "Strain: C57BL/6J", "origin": "notes"}, "institution": {"value": "Example University", "confidence": "high", "source": "settings", "quote": "institution = \"Example University\"", "origin": "settings"}, "lab": {"value": "Example Lab", "confidence": "high", "source": "settings", "quote": "lab = \"Example Lab\"", "origin": "settings"}, "session_id": {"value": "demo-session-01", "confidence": "high", "source": "notes.md:10", "quote": "Session ID: demo-session-01", "origin": "notes"}, "experiment_description": {"value": "A simulated recording for trying nwbtui", "confidence": "high", "source": "notes.md:12", "quote": "Experiment description: A simulated recording for trying nwbtui", "origin": "notes"}, "keywords": {"value": ["simulated", "demo"], "confidence": "high", "source": "notes.md:13", "quote": "Keywords: simulated, demo", "origin": "notes"}}, "questions": [], "start_times": {"": "2024-03-05T20:30:15.250000+01:00"}, "timezone_used": "Europe/Berlin, as you set it", "timezone_guessed": false, "metadata_warnings": ["The recording implies UTC-05:00, but the time zone is set to Europe/Berlin."], "error": null, "retry_at": null, "retries": 0, "failures": 0, "failed_at": 0.0, "dismissed": false, "stage": "completed", "revision": 3, "finished_revision": 3, "fingerprint": "40ca70527127ecc0692d3bd15699e50b36c615175780bb4d5775c196315f70d7", "written_fingerprint": "40ca70527127ecc0692d3bd15699e50b36c615175780bb4d5775c196315f70d7", "outputs": [{"label": "", "path": "/data/example-lab/nwb/day1.nwb", "verified": true, "stamp": "248339:1710000000000000000", "applied": {"subject_id": "demo-01", "species": "Mus musculus", "age": "P56D", "sex": "F", "device_name": "Acquisition Board", "manufacturer": "Open Ephys", "recording_location": "CA1", "description": "Simulated spikes on noise, with one TTL pulse a second", "strain": "C57BL/6J", "institution": "Example University", "lab": "Example Lab", "session_id": "demo-session-01", "experiment_description": "A simulated recording for trying nwbtui", "keywords": ["simulated", "demo"], "session_start_time": "2024-03-05T20:30:15.250000+01:00", "experimenter": ["Lastname, Firstname"]}, "sources": {"digest": "", "added": [], "held": [], "questions": [], "warnings": [], "entries": [], "alignments": []}, "status": "passed_with_warnings", "summary": "day1.nwb passes DANDI''s checks: 0 critical issues, 3 warnings, 2 suggestions. age \"P56D\" is under 6 months. Use the id on the cage card. /acquisition/ElectricalSeries_Rhythm_Data/starting_time/rate \"30000.0\" is under 40000.", "clocks": []}], "receipt": {"holds_all_data": true, "statement": "The NWB output holds all of the data in 14 source files. This covers the folder /data/example-lab/rig/day1, and nothing beside it. Keep the notes: their text is not copied.", "folder": "/data/example-lab/rig/day1", "losses": [], "files": [{"path": "/data/example-lab/rig/day1/notes.md", "fate": "metadata", "reason": "notes: their values are in the file, their text is not", "left_behind": false, "derived": false, "from_reader": false, "stamp": "331:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/continuous.dat", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "12000:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/sample_numbers.npy", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "24128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/continuous/Acquisition_Board-100.Rhythm Data/timestamps.npy", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "24128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/full_words.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false, "derived": false, "from_reader": true, "stamp": "128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/sample_numbers.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false, "derived": false, "from_reader": true, "stamp": "128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/states.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false, "derived": false, "from_reader": true, "stamp": "128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/Acquisition_Board-100.Rhythm Data/TTL/timestamps.npy", "fate": "not_converted", "reason": "has no entries", "left_behind": false, "derived": false, "from_reader": true, "stamp": "128:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/sample_numbers.npy", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "144:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/text.npy", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "1154:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/events/MessageCenter/timestamps.npy", "fate": "converted", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "144:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/structure.oebin", "fate": "metadata", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "1658:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/experiment1/recording1/sync_messages.txt", "fate": "metadata", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "148:1710000000000000000", "source": null}, {"path": "/data/example-lab/rig/day1/Record Node 101/settings.xml", "fate": "metadata", "reason": "", "left_behind": false, "derived": false, "from_reader": true, "stamp": "467:1710000000000000000", "source": null}], "format_version": 2}, "data_warnings": [], "started_at": 1798691005.1976943, "output_mount": "/", "id": "1aaf8df90aa6", "dataset": {"dataset_path": "/data/example-lab/rig/day1", "format": "openephys-binary", "total_size_bytes": 64814, "file_count": 14, "channel_count": 2, "sampling_rate_hz": 30000.0, "duration_seconds": 0.1, "metadata_files": ["/data/example-lab/rig/day1/notes.md"], "problems": []}, "output_dir": "/data/example-lab/nwb", "name": "day1", "tokens": {"sent": 0, "received": 0}, "undo": [{"given": {}, "given_warnings": {}, "skipped": [], "timezone": "Europe/Berlin", "reader_options": {}}], "pack_fault": ""}');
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
INSERT INTO "tasks" VALUES('32fe3349beae',NULL,'user',1,'{"id": "32fe3349beae", "subject": "Check the probe map", "description": "Against the rig''s log.", "creator": "assistant", "owner": "user", "status": "pending", "blocked_by": [], "waiting_for": [], "blocks": [], "created_at": "2026-12-31T04:23:27+00:00", "updated_at": "2026-12-31T04:23:27+00:00", "question": null, "session_id": null, "dataset_path": null, "output_dir": null}');
INSERT INTO "tasks" VALUES('973a08cd3fea',NULL,NULL,1,'{"id": "973a08cd3fea", "subject": "Upload day 1", "description": "", "creator": "user", "owner": null, "status": "pending", "blocked_by": ["32fe3349beae"], "waiting_for": [], "blocks": [], "created_at": "2026-12-31T04:23:27+00:00", "updated_at": "2026-12-31T04:23:27+00:00", "question": null, "session_id": null, "dataset_path": null, "output_dir": null}');
CREATE TABLE warm_workers (host TEXT NOT NULL, pid INTEGER PRIMARY KEY, born REAL NOT NULL, quota TEXT);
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
CREATE INDEX queue_by_quota ON queue (quota, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('queue',2);
INSERT INTO "sqlite_sequence" VALUES('library',12);
COMMIT;
PRAGMA user_version = 2;
