-- A store as the first release wrote it. Never edit this: every later release must open it.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, at TEXT NOT NULL,
    mode TEXT NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL,
    citations TEXT NOT NULL);
CREATE INDEX turns_by_conversation ON turns (conversation, id);
INSERT INTO turns VALUES
    (1, 'a1b2c3', '2026-12-25T12:00:00+00:00', 'guarded', 'What is área?', '`w * h`', '[["café.py", 2]]'),
    (2, 'd4e5f6', '2026-12-25T12:01:00+00:00', 'edit', 'Fix it', 'This change was applied', '[]');
PRAGMA user_version = 1;
