"""The store's tables. Its version is the number of migrations that have run: add one, and never edit one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            place BLOB NOT NULL,
            output BLOB NOT NULL,
            changes INTEGER NOT NULL,
            due REAL,
            asking INTEGER NOT NULL DEFAULT 0,
            troubled INTEGER NOT NULL DEFAULT 0,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX sessions_by_place ON sessions (place)",
        "CREATE INDEX sessions_by_output ON sessions (output)",
        "CREATE INDEX sessions_by_change ON sessions (changes)",
        "CREATE INDEX sessions_due ON sessions (due) WHERE due IS NOT NULL",
        "CREATE INDEX sessions_asking ON sessions (asking) WHERE asking = 1",
        "CREATE INDEX sessions_troubled ON sessions (troubled) WHERE troubled = 1",
        "CREATE TABLE incidents (id TEXT PRIMARY KEY, body TEXT NOT NULL)",
        """CREATE TABLE leases (
            session_id TEXT PRIMARY KEY REFERENCES sessions (id),
            host TEXT NOT NULL,
            pid INTEGER NOT NULL,
            born REAL NOT NULL,
            heartbeat REAL NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            progress TEXT NOT NULL DEFAULT '{}'
        )""",
        "CREATE TABLE acquisitions (disk TEXT PRIMARY KEY, until REAL NOT NULL)",
        """CREATE TABLE watchers (
            id TEXT PRIMARY KEY,
            folder BLOB NOT NULL,
            output BLOB NOT NULL,
            host TEXT NOT NULL,
            pid INTEGER NOT NULL,
            born REAL NOT NULL,
            heartbeat REAL NOT NULL
        )""",
        """CREATE TABLE sightings (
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
        )""",
        "CREATE INDEX sightings_by_change ON sightings (changes)",
        """CREATE TABLE chat (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            speaker TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        "CREATE INDEX chat_by_session ON chat (session_id, number)",
        """CREATE TABLE history (
            number INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id),
            body TEXT NOT NULL
        )""",
        "CREATE INDEX history_by_session ON history (session_id, number)",
        """CREATE TABLE library (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            field TEXT NOT NULL,
            session_id TEXT NOT NULL,
            forgotten INTEGER NOT NULL DEFAULT 0,
            body TEXT NOT NULL,
            UNIQUE (kind, key, field, session_id)
        )""",
        "CREATE INDEX library_by_session ON library (session_id)",
        """CREATE TABLE messages (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            sender TEXT NOT NULL,
            recipient TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX messages_by_recipient ON messages (recipient, number)",
        """CREATE TABLE read_marks (
            reader TEXT NOT NULL,
            message_id TEXT NOT NULL,
            PRIMARY KEY (reader, message_id)
        )""",
        """CREATE TABLE tasks (
            id TEXT PRIMARY KEY,
            session_id TEXT,
            owner TEXT,
            open INTEGER NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX tasks_by_session ON tasks (session_id)",
        "CREATE INDEX tasks_open ON tasks (open) WHERE open = 1",
    ),
    (
        """CREATE TABLE quotas (
            name TEXT PRIMARY KEY,
            body TEXT NOT NULL,
            host TEXT,
            pid INTEGER,
            born REAL,
            since REAL
        )""",
        # A row has either a session, or the place and the request of one that is still to be opened.
        """CREATE TABLE queue (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id TEXT UNIQUE,
            place BLOB UNIQUE,
            quota TEXT NOT NULL,
            asked INTEGER NOT NULL DEFAULT 0,
            request TEXT,
            failure TEXT
        )""",
        "CREATE INDEX queue_by_quota ON queue (quota, number)",
        "CREATE TABLE warm_workers (host TEXT NOT NULL, pid INTEGER PRIMARY KEY, born REAL NOT NULL, quota TEXT)",
        "ALTER TABLE chat ADD COLUMN asks INTEGER NOT NULL DEFAULT 0",
        """UPDATE chat SET asks = 1 WHERE speaker = 'conversation' AND EXISTS (
            SELECT 1 FROM sessions, json_each(iif(json_valid(body), body, '{}'), '$.questions') AS question
            WHERE sessions.id = session_id AND instr(text, json_extract(question.value, '$.prompt')) = 1
        )""",
    ),
)
