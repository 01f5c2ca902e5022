BEGIN TRANSACTION;
CREATE TABLE selected (id INTEGER PRIMARY KEY, conversation TEXT NOT NULL);
INSERT INTO "selected" VALUES(1,'dc6dd2');
CREATE TABLE turns (
            id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, at TEXT NOT NULL,
            mode TEXT NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL,
            citations TEXT NOT NULL, targets TEXT NOT NULL DEFAULT '[]');
INSERT INTO "turns" VALUES(1,'dc6dd2','2026-12-31T04:04:36+00:00','free','What does area do?','It adds them.','[]','[]');
CREATE INDEX turns_by_conversation ON turns (conversation, id);
COMMIT;
PRAGMA user_version = 2;
